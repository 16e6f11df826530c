// What `why` takes from a controller's log.
import { assert, assertEquals, assertStringIncludes } from "@std/assert";
import { explainDeletion, findStuck } from "../../src/deletion/mod.ts";
import { Deployment, Pod } from "../../src/kinds/mod.ts";
import { ago, explain, holding, Login, make, stuck, Widget, wrote } from "./still_cluster.ts";

const labels = { app: "db" };
const operator = make(Deployment, "db-operator", {}, {
  spec: { selector: { matchLabels: labels } },
  status: { readyReplicas: 1 },
});

/** A replica that logged each of these lines so many minutes ago. The delete was 120 ago. */
const replica = (name, ...lines) =>
  make(Pod, name, { labels }, {
    status: { containerStatuses: [{ name: "main", state: { running: {} } }] },
    log: lines.map(([minutes, line]) => `${ago(minutes)} ${line}\n`).join(""),
  });

async function quoteOf(replicas, hidden) {
  const [{ evidence }] = await explain([stuck(Widget), operator, ...replicas], hidden);
  return evidence.find((line) => line.startsWith("The log of db-operator"))?.replace(/.*?: /, "");
}

const failed = (error) => JSON.stringify({ msg: "Failed", key: "default/stuck", error });

async function adviceOn(error) {
  const [{ advice }] = await explain([stuck(Widget), operator, replica("a", [1, failed(error)])]);
  return advice;
}

Deno.test("the error of a line that names the object is quoted, in each common format", async () => {
  const fields = { controllerKind: "Widget", namespace: "default", name: "stuck" };
  for (
    const [line, quote] of [
      [JSON.stringify({ msg: "Reconciler error", ...fields, error: 'no "disk"' }), 'no "disk"'],
      [`ERROR\tReconciler error\t{"Widget": "default/stuck", "error": "no disk"}`, "no disk"],
      [`E0102 03:04:05.0 1 a.go:1] "Failed" err="no disk" widget="default/stuck"`, "no disk"],
      [
        `E0102 03:04:05.0 1 a.go:1] "msg"="Failed" "error"="no disk" "key"="default/stuck"`,
        "no disk",
      ],
      [`2026/01/02 03:04:05 failed to drop default/stuck`, "failed to drop default/stuck"],
      [
        `Failed to sync default/stuck err="timeout" creds="me:hunter2"`,
        "Failed to sync default/stuck: timeout",
      ],
      [
        `ERROR\tno Service\t{"key": "default/stuck", "error": "API error"}`,
        "no Service: API error",
      ],
      [
        `E0102 03:04:05.0 1 a.go:1] "No detach" pin="1" err="busy" key="default/stuck"`,
        "No detach: busy",
      ],
      [`{"level":"ERROR","key":"default/stuck","creds":"me:hunter2","error":"timeout"}`, "timeout"],
      [`msg="no map[a:b]" error="BucketNotEmpty" key=default/stuck`, "no ...: BucketNotEmpty"],
      [`msg="bad \\"token\\": \\"abc\\"" error="no" key=default/stuck`, "bad token: ***: no"],
      [`Error deleting default/stuck: busy`, "Error deleting default/stuck: busy"],
      [
        `Cannot open default/stuck at db://me:a+b==@host err="late"`,
        "Cannot open default/stuck at db://***@host: late",
      ],
      [`Error syncing default/stuck creds="me:hunter2"`, "Error syncing default/stuck"],
      [`level=error msg="cannot detach" key=default/stuck`, "cannot detach"],
      [`level=info msg="waiting for the disk" key=default/stuck`, "waiting for the disk"],
      [`E0102 03:04:05.0 1 a.go:1] default/stuck failed: {pin: 1}`, "default/stuck failed: ..."],
      [
        `12:00 E | pool: cannot delete default/stuck. Retrying`,
        "pool: cannot delete default/stuck. Retrying",
      ],
      [
        `[\x1b[31mERROR\x1b[0m ] default/stuck, error: "a" is held`,
        'default/stuck, error: "a" is held',
      ],
      [`I0102 03:04:05.0 1 a.go:1] Waiting for default/stuck`, "Waiting for default/stuck"],
      [`level=info msg="skipping" reason="other class" key=default/stuck`, "skipping: other class"],
      [failed("a").replace('"a"', '"a-\\u003eb"'), "a->b"],
      [JSON.stringify({ msg: "Reconciling", ...fields, error: null }), undefined],
      [JSON.stringify({ error: "no", controllerKind: "Gadget", key: "default/stuck" }), undefined],
      [JSON.stringify({ error: "no", ...fields, name: "other", cluster: "stuck" }), undefined],
      [`level=error msg="failed" kind=WidgetPart name=stuck namespace=default`, undefined],
      [failed("the object has been modified"), undefined],
      [`level=info msg="reconciling" key=default/stuck`, undefined],
      [`level=error msg="failed" key=default/stuck-2`, undefined],
      [`level=error msg="failed" kind=Widget name=stuck namespace=other`, undefined],
      [`level=error msg="failed" kind=Gadget name=stuck namespace=default`, undefined],
    ]
  ) assertEquals(await quoteOf([replica("a", [1, line])]), quote, line);
});

Deno.test("a quote keeps its cause, and loses the credentials that errors commonly repeat", async () => {
  for (
    const [error, quote] of [
      ["dial db://me:p@s/s@host failed", "dial db://***@host failed"],
      ["dial root:hunter2@tcp(db:3306)/x", "dial ***@tcp(db:3306)/x"],
      ["GET /?a=1&sig=x1 as Bearer y2", "GET /?a=1&sig=*** as Bearer ***"],
      [
        `no password="a b" Pwd=c --password d PASSWORD 'e f'`,
        "no password=*** Pwd=*** --password *** PASSWORD ***",
      ],
      ["POST /hooks/T0/aB3dE5gH7jK9mN1pQ3sT5vW7 failed", "POST /hooks/T0/*** failed"],
      ['bad body {"password":"hunter2"}', "bad body ..."],
      ["bad headers map[Token:[hunter2]]", "bad headers ..."],
      ["login: password: hunter2", "login: password: ***"],
      [
        "token: abc123 X-Api-Key: 0af3 client_secret: s3",
        "token: *** X-Api-Key: *** client_secret: ***",
      ],
      ['sent "password":"hunter2" in', 'sent "password":*** in'],
      ["Authorization: token 0af3 sent", "Authorization: token *** sent"],
      ["AWS_SECRET_ACCESS_KEY=w/J AccountKey=x==", "AWS_SECRET_ACCESS_KEY=*** AccountKey=***"],
      ["mount -o name=admin,secret=AQBx+y== failed", "mount -o name=admin,secret=*** failed"],
      ["ran ['psql', '--password', 'hunter2']", "ran ['psql', '--password', ***]"],
      ["bad header b'Basic YWRt' sent", "bad header b'Basic *** sent"],
      ['db://me:a{b@host password="a{b" pwd=\\"a b\\"', "db://***@host password=*** pwd=***"],
      [`dial${" ".repeat(985)}db://me:hunter2@host`, "dial"],
      ["bad secret=map[key:hunter2 a:b]", "bad secret=..."],
      ['bad token={"type": "x", "value": "hunter2"}', "bad token=..."],
      ["AWS_SECRET=abc password = hunter2", "AWS_SECRET=*** password = ***"],
      [`password= a pwd ='b' password "c"`, "password= *** pwd =*** password ***"],
      ["no token: connection refused"],
      ["no token: secret=default/login has no key=tls.crt"],
      ["sg-0123456789abcdef0123456789: InvalidParameterValueException"],
    ]
  ) assertEquals(await quoteOf([replica("a", [1, failed(error)])]), quote ?? error);
});

Deno.test("a wait in the log hides no error, no user and no lost account", async () => {
  const waiting = (minutes) => [minutes, `level=info msg="waiting for it" key=default/stuck`];
  const pod = replica("a", [3, failed("denied")], waiting(2), waiting(1));
  assertEquals((await explain([stuck(Widget), operator, pod]))[0].evidence.slice(0, 2), [
    "The log of db-operator (3m ago): denied",
    "The log of db-operator (60s ago): waiting for it",
  ]);
  const user = make(Login, "user", {}, { spec: { widget: "stuck" } });
  const [{ blockers }] = await explain([stuck(Widget), operator, replica("a", waiting(1)), user]);
  assertEquals(blockers.map(({ type }) => type), ["in-use"]);
  const template = { spec: { serviceAccountName: "gone" } };
  const lockedOut = { ...operator, spec: { ...operator.spec, template } };
  const [{ evidence, advice }] = await explain([
    stuck(Widget),
    lockedOut,
    replica("a", waiting(119)),
  ]);
  assertEquals(evidence.at(-1), "Its ServiceAccount default/gone does not exist");
  assertStringIncludes(advice, "If it is another tenant's, grant it nothing");
});

Deno.test("the newest error since the delete counts, whichever replica logged it", async () => {
  const leader = replica("b", [9, failed("older")], [2, failed("first")], [2, failed("newest")]);
  assertEquals(await quoteOf([replica("a", [5, failed("old")]), leader]), "newest");
  assertEquals(await quoteOf([replica("a", [121, failed("before")])]), undefined);
  const [{ advice, command }] = await explain([stuck(Widget), operator, leader]);
  assertStringIncludes(advice, "is at work, and reports the above");
  assertStringIncludes(advice, "first save any data");
  assertEquals(command, undefined);
});

Deno.test("a log that is hidden is no error, and a scan reads none", async () => {
  const pod = replica("a", [1, failed("no disk")]);
  assertEquals(await quoteOf([pod], /\/log$/), undefined);
  const { kube, paths } = holding([stuck(Widget), operator, pod]);
  assertEquals((await findStuck(kube, { olderThanMs: 0 })).causes.length, 1);
  assert(!paths.some((path) => path.endsWith("/log")));
});

Deno.test("a silent controller's error about no object is quoted as such, and decides nothing", async () => {
  const [{ evidence, advice }] = await explain([
    stuck(Widget),
    operator,
    replica(
      "a",
      [3, `E0102 03:04:05.0 1 a.go:1] failed to list apps/v1: net/http: i/o timeout`],
      [2, `E0102 03:04:05.0 1 a.go:1] cannot sync default/other`],
      [1, `level=error msg="no disk" name=other`],
    ),
  ]);
  assertEquals(
    evidence.at(-1),
    "The log of db-operator (3m ago), not on this object by name: " +
      "failed to list apps/v1: net/http: i/o timeout",
  );
  assertStringIncludes(advice, "has not been seen to act");
  const bare = replica("a", [2, `level=error msg="no disk" db=stuck`], [1, `ERROR no leader`]);
  assertEquals(await quoteOf([bare]), "no disk");
  assertStringIncludes((await explain([stuck(Widget), operator, bare]))[0].advice, "likeliest");
});

Deno.test("the last words of a controller that crashes are quoted", async () => {
  const status = {
    containerStatuses: [{
      name: "main",
      state: { waiting: { reason: "CrashLoopBackOff" } },
      lastState: { terminated: { exitCode: 2 } },
    }],
  };
  for (const line of ["panic: nil map", "KeyError: 'disk'", "java.io.IOException: closed"]) {
    const previousLog = `${ago(1)} ${line}\n${ago(1)} goroutine 1 [running]:\n`;
    const pod = make(Pod, "a", { labels }, { status, previousLog });
    const [{ evidence }] = await explain([stuck(Widget), { ...operator, status: {} }, pod]);
    assert(evidence.at(-1).endsWith(`: ${line}`), evidence.at(-1));
  }
});

Deno.test("what the status has said is not quoted again from the log", async () => {
  const conditions = [{ type: "Ready", status: "False", message: "no disk" }];
  const object = stuck(Widget, {}, { status: { conditions } });
  const [{ evidence }] = await explain([object, operator, replica("a", [1, failed("no disk")])]);
  assertEquals(evidence.filter((line) => line.includes("no disk")).length, 1);
});

Deno.test("a refusal that protects data is called a safeguard, and is not to be put right", async () => {
  for (
    const error of [
      "BucketNotEmpty",
      "deletion protection is on",
      "the key is in use",
      "retentionPolicyNotMet",
    ]
  ) {
    const advice = await adviceOn(error);
    assertStringIncludes(advice, "That is a safeguard");
    assert(!advice.includes("as long as that lasts"), advice);
  }
});

Deno.test("an ordinary fault is no safeguard, whatever its words", async () => {
  for (
    const error of [
      "bind: address already in use",
      "not authorized to perform logs:DeleteRetentionPolicy",
      "region must be non-empty",
      "failed to delete retention policy: connection refused",
      "timeout in user lookup",
      "cannot reach independent zone",
    ]
  ) {
    const advice = await adviceOn(error);
    assertStringIncludes(advice, "But widen no permission", error);
  }
});

Deno.test("a container that has just crashed is read, and so is one that starts its pod", async () => {
  const state = { terminated: { exitCode: 2 } };
  for (const field of ["containerStatuses", "initContainerStatuses"]) {
    const status = { [field]: [{ name: "main", state }] };
    const pod = make(Pod, "a", { labels }, { status, log: `${ago(1)} panic: nil map\n` });
    const [{ evidence }] = await explain([stuck(Widget), { ...operator, status: {} }, pod]);
    assert(evidence.at(-1).endsWith(": panic: nil map"), field);
  }
});

Deno.test("the logs of only so many programs are read", async () => {
  const names = Array.from({ length: 20 }, (_, index) => `db${index}-operator`);
  const finalizers = names.map((name) => `a.io/${name}`);
  const managedFields = names.map((name, index) => wrote(name, 999, finalizers[index]));
  const programs = names.flatMap((app) => [
    make(Deployment, app, {}, {
      status: operator.status,
      spec: { selector: { matchLabels: { app } } },
    }),
    make(Pod, app, { labels: { app } }, { status: replica("a").status, log: "" }),
  ]);
  const object = stuck(Widget, { finalizers, managedFields });
  const { kube, paths } = holding([object, ...programs]);
  await explainDeletion(kube, object);
  assertEquals(paths.filter((path) => path.endsWith("/log")).length, 12);
});
