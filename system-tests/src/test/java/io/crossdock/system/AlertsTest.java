package io.crossdock.system;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.vertx.core.json.JsonObject;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.yaml.snakeyaml.Yaml;

/** Holds the alert rules to their own tests, to the runbook, and to what the broker really serves. */
class AlertsTest {
    private static final Path RULES = Path.of("../deploy/alerts.yaml");
    private static final Path TESTS = Path.of("../deploy/alerts.test.yaml");
    private static final Pattern SELECTOR = Pattern.compile("(crossdock_\\w+)(?:\\{([^}]*)})?");
    private static final Pattern WANTED_LABEL = Pattern.compile("\\b(event|cause|how)=~?\"([^\"]*)\"");

    @RegisterExtension
    final BrokerProcess broker = new BrokerProcess();

    private static List<JsonObject> items(Path file, String outer, String inner) throws IOException {
        Map<String, Object> document = new Yaml().load(Files.readString(file));
        return NodeProcesses.objects(new JsonObject(document).getJsonArray(outer)).stream()
                .flatMap(part -> NodeProcesses.objects(part.getJsonArray(inner)).stream())
                .toList();
    }

    @Test
    void eachAlertFiresAndStaysQuietWhenItShouldAndIsInTheRunbook() throws IOException {
        List<JsonObject> cases = items(TESTS, "tests", "alert_rule_test");
        String runbook = Files.readString(Path.of("../docs/operations.md"));
        assertThat(items(RULES, "groups", "rules")).isNotEmpty().allSatisfy(rule -> {
            String name = rule.getString("alert");
            assertThat(cases.stream()
                            .filter(each -> each.getString("alertname").equals(name))
                            .map(each -> each.getJsonArray("exp_alerts").isEmpty()))
                    .as("whether each case of %s expects quiet", name)
                    .contains(true, false);
            assertThat(runbook).contains("| `" + name + "` |");
        });

        assertThat(broker.outside(
                                "promtool",
                                "test",
                                "rules",
                                TESTS.toAbsolutePath().toString())
                        .result())
                .contains("SUCCESS");
    }

    @Test
    void theBrokerServesWhatTheAlertsNameAndCountsWhatItLoses() throws Exception {
        Certificates certificates = Certificates.create(broker.folder());
        Files.writeString(broker.folder().resolve("clients.crl"), certificates.revoke());
        Program running = broker.start(
                "--set=tls.clientCa=ca.pem",
                "--set=tls.clientCrl=clients.crl",
                "--set=tls.certificate=" + certificates.path("server.pem"),
                "--set=tls.key=" + certificates.path("server.key"),
                "--set=limits.queueDiskBytes=64KiB");
        rest("PUT", "queues/short", "{'maxMessages': 1, 'overflow': 'drop-oldest'}");
        rest("PUT", "queues/brief", "{'messageTtl': '1ms'}");
        rest("PUT", "queues/unused", "");
        rest("PUT", "queues/purged", "");
        rest("PUT", "webhooks/hook", "{'queue': 'hooked', 'url': 'http://127.0.0.1', 'paused': true}");
        for (String queue : List.of("short", "brief", "unused", "purged")) {
            for (int i = 0; i < 3; i++) {
                rest("POST", "queues/" + queue + "/messages", "x");
            }
        }
        rest("PATCH", "queues/unused", "{'expiresAfter': '1ms'}");
        rest("DELETE", "queues/purged/messages", "");
        overtakeAGroup();

        await().atMost(Program.PATIENCE)
                .untilAsserted(() -> assertThat(scrape())
                        .contains(
                                "crossdock_messages_discarded_total{cause=\"dropped\"} 2.0",
                                "crossdock_messages_discarded_total{cause=\"expired\"} 3.0",
                                "crossdock_messages_discarded_total{cause=\"unused_queue\"} 3.0",
                                "crossdock_messages_discarded_total{cause=\"deleted\"} 3.0",
                                "crossdock_log_trimmed_total{log=\"sales\"} 2.0",
                                "crossdock_group_missed{group=\"slow\",log=\"sales\"} 1.0"));
        await().atMost(Program.PATIENCE)
                .untilAsserted(() -> assertThat(running.err())
                        .containsOnlyOnce("'short' dropped a message")
                        .containsOnlyOnce("records of the log 'sales' were deleted")
                        .containsOnlyOnce("expired in the queue 'brief'")
                        .containsOnlyOnce("'unused' was deleted with 3 waiting messages"));
        String served = scrape();
        for (JsonObject rule : items(RULES, "groups", "rules")) {
            for (Matcher selector = SELECTOR.matcher(rule.getString("expr")); selector.find(); ) {
                assertServes(served, selector.group(1), String.valueOf(selector.group(2)));
            }
        }
    }

    /** The group's queue is at its share of the disk with the first record, so the group never reaches the second. */
    private void overtakeAGroup() throws Exception {
        rest("PUT", "logs/sales", "");
        rest("PUT", "logs/sales/groups/slow?from=earliest", "");
        rest("POST", "logs/sales/records", "x".repeat(100 << 10));
        Program.awaitUntil(() -> scrape().contains("crossdock_publishers_held 1.0"));
        rest("POST", "logs/sales/records", "missed");
        rest("PATCH", "logs/sales", "{'retention': '1ms'}");
    }

    private static void assertServes(String served, String metric, String labels) {
        List<String> series =
                served.lines().filter(line -> line.matches(metric + "[ {].*")).toList();
        assertThat(series).as(metric).isNotEmpty();
        for (Matcher label = WANTED_LABEL.matcher(labels); label.find(); ) {
            for (String value : label.group(2).split("\\|", -1)) {
                assertThat(String.join("\n", series)).contains(label.group(1) + "=\"" + value + "\"");
            }
        }
    }

    private String scrape() throws Exception {
        return broker.request("GET", "/metrics", "").body();
    }

    private void rest(String method, String path, String json) throws Exception {
        broker.rest(method, "/v1/" + path, json.replace('\'', '"'));
    }
}
