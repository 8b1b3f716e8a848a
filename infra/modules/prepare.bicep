metadata description = 'Runs prepare.sh under an identity of its own, so that the app cannot write secrets.'

param name string
param location string
param vaultName string
param secretNames array
param appName string

@description('Differs at each deployment, so that the script runs again and sees the image that runs now.')
param runId string = utcNow()

var keyVaultOfficer = 'b86a8fe4-44ce-4948-aee5-eccb2c155cd7' // Key Vault Secrets Officer
var reader = 'acdd72a7-3385-48ef-bd42-f606fba81ae7'

resource vault 'Microsoft.KeyVault/vaults@2023-07-01' existing = {
  name: vaultName
}

resource identity 'Microsoft.ManagedIdentity/userAssignedIdentities@2023-01-31' = {
  name: name
  location: location
}

resource writeSecrets 'Microsoft.Authorization/roleAssignments@2022-04-01' = {
  scope: vault
  name: guid(vault.id, identity.id, keyVaultOfficer)
  properties: {
    principalId: identity.properties.principalId
    principalType: 'ServicePrincipal'
    roleDefinitionId: subscriptionResourceId('Microsoft.Authorization/roleDefinitions', keyVaultOfficer)
  }
}

resource findApp 'Microsoft.Authorization/roleAssignments@2022-04-01' = {
  name: guid(resourceGroup().id, identity.id, reader)
  properties: {
    principalId: identity.properties.principalId
    principalType: 'ServicePrincipal'
    roleDefinitionId: subscriptionResourceId('Microsoft.Authorization/roleDefinitions', reader)
  }
}

resource script 'Microsoft.Resources/deploymentScripts@2023-08-01' = {
  name: name
  location: location
  kind: 'AzureCLI'
  identity: { type: 'UserAssigned', userAssignedIdentities: { '${identity.id}': {} } }
  properties: {
    azCliVersion: '2.63.0'
    // A Windows checkout may have given the script CRLF line ends.
    scriptContent: replace(loadTextContent('prepare.sh'), '\r', '')
    environmentVariables: [
      { name: 'VAULT', value: vaultName }
      { name: 'SECRET_NAMES', value: join(secretNames, ' ') }
      { name: 'GROUP', value: resourceGroup().name }
      { name: 'APP', value: appName }
    ]
    forceUpdateTag: runId
    timeout: 'PT20M'
    cleanupPreference: 'OnSuccess'
    retentionInterval: 'PT1H'
  }
  dependsOn: [writeSecrets, findApp]
}

output runningImage string = script.properties.outputs.runningImage
