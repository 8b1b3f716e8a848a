metadata description = 'The container app. main.bicep deploys it, and so does `azd deploy` once it has built an image.'

@description('The APP_CONFIG output of main.bicep.')
param config object

@description('Empty creates nothing: a placeholder image would fail the probes, and be handed the secrets.')
param image string

var port = 8080

// Two thirds of the 1,500 votes/s that a vCPU is sized for, which leaves time for a new replica to start.
var requestsPerReplica = 1000

var secrets = [
  for secret in config.secrets: {
    name: secret.secretRef
    // Without a version, so that a rotated token is picked up.
    keyVaultUrl: '${config.vaultUri}secrets/${secret.secretRef}'
    identity: config.identityId
  }
]

resource app 'Microsoft.App/containerApps@2024-03-01' = if (!empty(image)) {
  name: config.name
  location: config.location
  tags: { 'azd-service-name': 'votum' }
  identity: { type: 'UserAssigned', userAssignedIdentities: { '${config.identityId}': {} } }
  properties: {
    environmentId: config.environmentId
    workloadProfileName: 'Consumption'
    configuration: {
      activeRevisionsMode: 'Single'
      ingress: {
        external: true
        allowInsecure: false
        targetPort: port
        transport: 'http'
        customDomains: config.customDomains
      }
      registries: [{ server: config.registry, identity: config.identityId }]
      secrets: secrets
    }
    template: {
      // The server drains within 10 s; the rest is margin for a busy replica.
      terminationGracePeriodSeconds: 30
      containers: [
        {
          name: 'votum'
          image: image
          resources: { cpu: 1, memory: '2Gi' }
          env: concat([{ name: 'VOTUM_LISTEN', value: '0.0.0.0:${port}' }], config.settings, config.secrets)
          probes: [
            { type: 'Startup', httpGet: { path: '/alive', port: port }, periodSeconds: 6, timeoutSeconds: 3, failureThreshold: 10 }
            { type: 'Liveness', httpGet: { path: '/alive', port: port }, periodSeconds: 10, timeoutSeconds: 5, failureThreshold: 3 }
            { type: 'Readiness', httpGet: { path: '/health', port: port }, periodSeconds: 5, timeoutSeconds: 5, failureThreshold: 3 }
          ]
        }
      ]
      scale: {
        minReplicas: config.minReplicas
        maxReplicas: config.maxReplicas
        // Despite its name, concurrentRequests is compared with requests per second.
        rules: [{ name: 'requests', http: { metadata: { concurrentRequests: string(requestsPerReplica) } } }]
      }
    }
  }
}

// It lives here because a metric alert needs its resource to exist.
resource ingressErrors 'Microsoft.Insights/metricAlerts@2018-03-01' = if (!empty(image)) {
  name: 'votum-ingress-errors'
  location: 'global'
  properties: {
    description: 'Voters get 5xx replies at the ingress. This also fires when no replica is left to log them.'
    enabled: true
    severity: 1
    scopes: [app.id]
    evaluationFrequency: 'PT1M'
    windowSize: 'PT5M'
    criteria: {
      'odata.type': 'Microsoft.Azure.Monitor.SingleResourceMultipleMetricCriteria'
      allOf: [
        {
          criterionType: 'StaticThresholdCriterion'
          name: 'replies'
          metricName: 'Requests'
          dimensions: [{ name: 'statusCodeCategory', operator: 'Include', values: ['5xx'] }]
          timeAggregation: 'Total'
          operator: 'GreaterThan'
          threshold: 10
        }
      ]
    }
    actions: [{ actionGroupId: config.actionGroupId }]
  }
}
