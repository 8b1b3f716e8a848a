"""The compiled template agrees with the server, and keeps the promises that votes depend on."""

import json
import os
import re
import subprocess
import tempfile
import unittest
from pathlib import Path
from typing import Any

from deployment import ROOT, Deployment, Json, compiled, read_parameters, values
from product import described, votum

TRIAL = read_parameters(ROOT / "infra/main.parameters.json")
NATIONAL = read_parameters(ROOT / "infra/national.parameters.json")
RUNNING = "registry.example/votum:running"
SIGN_IN = {
    "oidcIssuer": "https://issuer.example",
    "oidcClientId": "votum",
    "oidcClaim": "email",
    "assignmentRetentionDays": 10,
    "vaultSettings": ["VOTUM_OIDC_CLIENT_SECRET", "VOTUM_GATEWAY_SECRET"],
}


def deploy(parameters: Json, running_image: str = RUNNING, **changes: Any) -> Deployment:
    return Deployment(compiled("main.bicep"), parameters | changes, running_image)


def container(deployment: Deployment) -> Json:
    only: Json
    [only] = deployment.one("containerApps")["template"]["containers"]
    return only


def settings(deployment: Deployment) -> dict[str, Json]:
    return {setting["name"]: setting for setting in container(deployment)["env"]}


def vote_throughput(deployment: Deployment) -> int:
    [votes] = (c["properties"] for c in deployment.all("containers") if c["name"].endswith("/election-districts"))
    return int(votes["options"]["autoscaleSettings"]["maxThroughput"])


class AgreesWithTheServer(unittest.TestCase):
    def test_containers_partition_keys_and_indexing(self) -> None:
        for parameters in TRIAL, NATIONAL:
            created = [resource["properties"]["resource"] for resource in deploy(parameters).all("containers")]
            self.assertCountEqual(created, described()["containers"])

    def test_setting_names(self) -> None:
        # AZURE_CLIENT_ID is Azure's own name for the identity to use, not a setting that the server defines.
        known = {*described()["settings"], "AZURE_CLIENT_ID"}
        self.assertEqual(settings(deploy(NATIONAL | SIGN_IN)).keys() - known, set())

    def test_port_and_probes(self) -> None:
        deployment, port, paths = deploy(TRIAL), described()["port"], described()["probes"]
        self.assertEqual(deployment.one("containerApps")["configuration"]["ingress"]["targetPort"], port)
        self.assertEqual(settings(deployment)["VOTUM_LISTEN"]["value"], f"0.0.0.0:{port}")
        self.assertEqual(
            {probe["type"]: probe["httpGet"] for probe in container(deployment)["probes"]},
            {
                "Startup": {"path": paths["liveness"], "port": port},
                "Liveness": {"path": paths["liveness"], "port": port},
                "Readiness": {"path": paths["readiness"], "port": port},
            },
        )

    def test_grace_period_outlasts_the_drain(self) -> None:
        template = deploy(TRIAL).one("containerApps")["template"]
        self.assertGreater(template["terminationGracePeriodSeconds"], described()["drainSeconds"])

    def test_takes_what_plan_writes(self) -> None:
        for voters in "500", "10000000":
            with self.subTest(voters=voters), tempfile.TemporaryDirectory() as folder:
                file = Path(folder, "plan.json")
                votum("plan", "--voters", voters, "--hours", "10", "--peak-factor", "10", "--bicep", str(file))
                plan = read_parameters(file)
                deployment = deploy(plan)
                scale = deployment.one("containerApps")["template"]["scale"]
                self.assertEqual(
                    (scale["minReplicas"], scale["maxReplicas"]), (plan["minReplicas"], plan["maxReplicas"])
                )
                if plan["cosmosMode"] == "autoscale":
                    self.assertGreaterEqual(vote_throughput(deployment), plan["maxThroughput"])


class Database(unittest.TestCase):
    def test_has_no_keys_one_write_region_and_continuous_backup(self) -> None:
        for parameters in {}, TRIAL, NATIONAL, NATIONAL | {"readRegion": "northeurope"}:
            account = deploy(parameters).one("databaseAccounts")
            self.assertIs(account["disableLocalAuth"], True)
            self.assertIs(account["enableMultipleWriteLocations"], False)
            self.assertEqual(account["backupPolicy"]["type"], "Continuous")

    def test_a_second_region_brings_strong_consistency(self) -> None:
        for changes, level, regions in (
            ({}, "Session", ["westeurope"]),
            ({"readRegion": "northeurope"}, "Strong", ["westeurope", "northeurope"]),
        ):
            account = deploy(NATIONAL | changes).one("databaseAccounts")
            self.assertEqual(account["consistencyPolicy"]["defaultConsistencyLevel"], level)
            self.assertEqual(
                account["locations"],
                [{"locationName": r, "failoverPriority": n, "isZoneRedundant": True} for n, r in enumerate(regions)],
            )

    def test_the_trial_reserves_nothing(self) -> None:
        deployment = deploy(TRIAL)
        self.assertEqual(deployment.one("databaseAccounts")["capabilities"], [{"name": "EnableServerless"}])
        self.assertFalse(any(resource["properties"]["options"] for resource in deployment.all("containers")))
        self.assertEqual(deployment.all("virtualNetworks"), [])

    def test_the_national_file_carries_its_peak_without_scaling_out(self) -> None:
        deployment, votes_per_second = deploy(NATIONAL), 5500
        self.assertGreaterEqual(vote_throughput(deployment), votes_per_second * 21)
        scale = deployment.one("containerApps")["template"]["scale"]
        per_replica = int(scale["rules"][0]["http"]["metadata"]["concurrentRequests"])
        self.assertGreaterEqual(scale["minReplicas"] * per_replica, 2 * votes_per_second, "a listing for each vote")

    def test_throughput_is_rounded_up_to_what_autoscale_takes(self) -> None:
        for asked, created in (0, 1000), (4000, 4000), (115_500, 116_000):
            self.assertEqual(vote_throughput(deploy(NATIONAL, maxThroughput=asked)), created)

    def test_a_private_database_is_reachable_only_from_the_app(self) -> None:
        deployment = deploy(TRIAL, privateDatabase=True)
        self.assertEqual(deployment.one("databaseAccounts")["publicNetworkAccess"], "Disabled")
        [link] = deployment.one("privateEndpoints")["privateLinkServiceConnections"]
        self.assertIn("/databaseAccounts/", link["properties"]["privateLinkServiceId"])
        subnet = deployment.one("managedEnvironments")["vnetConfiguration"]["infrastructureSubnetId"]
        self.assertEqual(subnet, deployment.one("virtualNetworkLinks")["virtualNetwork"]["id"] + "/subnets/app")


class App(unittest.TestCase):
    def test_takes_only_https(self) -> None:
        self.assertIs(deploy(TRIAL).one("containerApps")["configuration"]["ingress"]["allowInsecure"], False)

    def test_its_identity_has_three_roles(self) -> None:
        deployment = deploy(NATIONAL)
        principal = settings(deployment)["AZURE_CLIENT_ID"]["value"].replace("client", "principal")
        grants = [r["properties"] for r in deployment.all("roleAssignments") + deployment.all("sqlRoleAssignments")]
        self.assertCountEqual(
            [grant["roleDefinitionId"][-36:] for grant in grants if grant["principalId"] == principal],
            [
                "00000000-0000-0000-0000-000000000002",  # Cosmos DB Built-in Data Contributor
                "7f951dda-4ed3-4680-a7ca-43fe172d538d",  # AcrPull
                "4633458b-17de-408a-b874-0445c86b69e6",  # Key Vault Secrets User
            ],
        )

    def test_secrets_come_from_the_vault_and_the_template_writes_none(self) -> None:
        deployment = deploy(TRIAL)
        self.assertIs(deployment.one("vaults")["enablePurgeProtection"], True)
        self.assertEqual(deployment.all("secrets"), [])
        script = {v["name"]: v["value"] for v in deployment.one("deploymentScripts")["environmentVariables"]}
        urls = {s["name"]: s["keyVaultUrl"] for s in deployment.one("containerApps")["configuration"]["secrets"]}
        self.assertEqual(urls, {n: f"https://vault.example/secrets/{n}" for n in script["SECRET_NAMES"].split()})
        self.assertEqual(script["APP"], deployment.all("containerApps")[0]["name"])
        for name in "VOTUM_SECRET", "VOTUM_ADMIN_TOKEN":
            self.assertIn(settings(deployment)[name]["secretRef"], urls)

    def test_keeps_the_running_image_unless_given_another(self) -> None:
        self.assertEqual(container(deploy(TRIAL))["image"], RUNNING)
        self.assertEqual(container(deploy(TRIAL, image="new"))["image"], "new")
        self.assertEqual(deploy(TRIAL, running_image="").all("containerApps"), [])

    def test_sign_in_is_off_until_it_is_configured(self) -> None:
        self.assertEqual([name for name in settings(deploy(TRIAL)) if "OIDC" in name], [])
        configured = settings(deploy(TRIAL | SIGN_IN))
        self.assertEqual(configured["VOTUM_OIDC_ISSUER"]["value"], SIGN_IN["oidcIssuer"])
        self.assertEqual(configured["VOTUM_ASSIGNMENT_RETENTION_DAYS"]["value"], "10")
        self.assertEqual(configured["VOTUM_OIDC_CLIENT_SECRET"]["secretRef"], "votum-oidc-client-secret")

    def test_can_be_pointed_at_a_restored_account(self) -> None:
        restored = deploy(TRIAL, extraSettings={"VOTUM_COSMOS_ENDPOINT": "https://restored.example/"})
        self.assertEqual(settings(restored)["VOTUM_COSMOS_ENDPOINT"]["value"], "https://restored.example/")

    def test_azd_deploy_creates_the_same_app_as_the_main_template(self) -> None:
        outputs = values(deploy(NATIONAL, running_image="").outputs)
        self.assertIn("AZURE_CONTAINER_REGISTRY_ENDPOINT", outputs)
        [app] = deploy(NATIONAL).all("containerApps")
        service = app["tags"]["azd-service-name"]
        project = (ROOT / "azure.yaml").read_text()
        self.assertIn(f"\n  {service}:\n    host: containerapp\n", project)
        [module] = re.findall(r"module: (\S+)", project)
        azd = {"APP_CONFIG": json.dumps(outputs["APP_CONFIG"]), f"SERVICE_{service.upper()}_IMAGE_NAME": RUNNING}
        command = ["bicep", "build-params", "--no-restore", "--stdout", f"{ROOT}/infra/{module}.bicepparam"]
        built = json.loads(subprocess.check_output(command, env=os.environ | azd, timeout=120))
        parameters = values(json.loads(built["parametersJson"])["parameters"])
        self.assertEqual(Deployment(json.loads(built["templateJson"]), parameters).all("containerApps"), [app])


class Guide(unittest.TestCase):
    def test_each_alert_and_parameter_is_in_the_guide(self) -> None:
        deployment, guide = deploy(NATIONAL), (ROOT / "docs/operations.md").read_text()
        alerts = [alert["name"] for alert in deployment.all("scheduledQueryRules") + deployment.all("metricAlerts")]
        self.assertEqual([name for name in [*alerts, *deployment.parameters] if f"`{name}`" not in guide], [])
