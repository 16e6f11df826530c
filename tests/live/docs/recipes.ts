import { isRolledOut } from "../../../mod.ts";
import { CronJob, Deployment, Node, ServiceAccount } from "../../../src/kinds/mod.ts";
import { runPods } from "../../pods/kubelet/lifecycle.ts";
import { registerNode, startKubelet } from "../../pods/kubelet/mod.ts";
import { startMetricsServer } from "../../pods/metrics_server.ts";

const labels = { app: "web" };
const WEB = {
  metadata: { name: "web", labels: { ...labels, canary: "yes" } },
  spec: {
    selector: { matchLabels: labels },
    template: {
      metadata: { labels },
      spec: {
        containers: [
          { name: "app", image: "example.com/web:1" },
          { name: "proxy", image: "example.com/proxy:1" },
        ],
      },
    },
  },
};

const containers = [{ name: "report", image: "example.com/report:1", command: ["exit", "0"] }];
const REPORT = {
  metadata: { name: "report" },
  spec: {
    schedule: "@daily",
    jobTemplate: { spec: { template: { spec: { restartPolicy: "Never", containers } } } },
  },
};

export async function setUp({ kube }) {
  const kubelet = await startKubelet();
  await registerNode(kube, kubelet);
  const stopPods = runPods(kube);
  const stopMetrics = await startMetricsServer(kube);
  const taints = [{ key: "dedicated", effect: "NoSchedule" }];
  await kube.api(Node).create({ metadata: { name: "node-1" }, spec: { taints } });
  await kube.api(ServiceAccount).create({ metadata: { name: "ci" } });
  await kube.api(CronJob).create(REPORT);
  await kube.api(Deployment).waitUntil(await kube.api(Deployment).create(WEB), isRolledOut);
  return async () => {
    stopMetrics();
    kubelet.stop();
    await stopPods();
  };
}
