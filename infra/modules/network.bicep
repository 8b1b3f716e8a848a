metadata description = 'The virtual network that zone-redundant replicas and a private database need.'

param name string
param location string

@description('The Cosmos DB account to reach privately, or empty.')
param privateCosmosId string

var private = !empty(privateCosmosId)

resource network 'Microsoft.Network/virtualNetworks@2023-11-01' = {
  name: name
  location: location
  properties: {
    addressSpace: { addressPrefixes: ['10.80.0.0/22'] }
    subnets: [
      {
        name: 'app'
        properties: {
          addressPrefix: '10.80.0.0/23'
          delegations: [{ name: 'app', properties: { serviceName: 'Microsoft.App/environments' } }]
        }
      }
      { name: 'database', properties: { addressPrefix: '10.80.2.0/27' } }
    ]
  }
}

resource endpoint 'Microsoft.Network/privateEndpoints@2023-11-01' = if (private) {
  name: name
  location: location
  properties: {
    subnet: { id: '${network.id}/subnets/database' }
    privateLinkServiceConnections: [
      { name: 'cosmos', properties: { privateLinkServiceId: privateCosmosId, groupIds: ['Sql'] } }
    ]
  }
}

resource zone 'Microsoft.Network/privateDnsZones@2020-06-01' = if (private) {
  name: 'privatelink.documents.azure.com'
  location: 'global'
}

resource zoneLink 'Microsoft.Network/privateDnsZones/virtualNetworkLinks@2020-06-01' = if (private) {
  parent: zone
  name: name
  location: 'global'
  properties: { virtualNetwork: { id: network.id }, registrationEnabled: false }
}

resource zoneRecords 'Microsoft.Network/privateEndpoints/privateDnsZoneGroups@2023-11-01' = if (private) {
  parent: endpoint
  name: 'default'
  properties: { privateDnsZoneConfigs: [{ name: 'cosmos', properties: { privateDnsZoneId: zone.id } }] }
}

output appSubnetId string = '${network.id}/subnets/app'
