package io.crossdock.system;

import static io.crossdock.system.Refusals.REFUSED;
import static io.crossdock.system.Refusals.assertRefused;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.crossdock.embed.Crossdock;
import io.crossdock.system.Door.Login;
import io.vertx.core.json.JsonObject;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestFactory;

/** One of Ann's roles grants everything, and the other denies what is called theirs. */
class DenyingRolesTest {
    private static final List<String> EVERYTHING =
            List.of("topic://#", "queue://*", "log://*", "exchange://*", "group://*", "transaction://*");

    private static Crossdock broker;
    private static Login admin;
    private static Login ann;

    @BeforeAll
    static void start() {
        List<String> rules = new ArrayList<>(
                List.of("receive topic://news/secret/#", "receive log://news.log", "send log://news.log"));
        for (String action : List.of("send ", "receive ", "manage ")) {
            EVERYTHING.forEach(
                    all -> rules.add(action + all.replace("#", "theirs/#").replace("*", "theirs*")));
        }
        Crossdock.Builder builder = Crossdock.builder()
                .set("admin.password", "root")
                .declare("roles", "all", Map.of("send", EVERYTHING, "receive", EVERYTHING, "manage", EVERYTHING))
                .declare("roles", "fenced", Map.of("deny", rules))
                .declare("logs", "news.log", Map.of("homeTopic", "both"))
                .user("ann", "p", "all", "fenced");
        for (String name : List.of("mine", "theirs")) {
            builder.queue(name).log(name, 1).declare("exchanges", name, Map.of("type", "fanout"));
        }
        broker = builder.start();
        admin = new Login(broker::port, "admin", "root");
        ann = new Login(broker::port, "ann", "p");
    }

    @AfterAll
    static void stop() {
        broker.close();
    }

    @TestFactory
    Stream<DynamicTest> aDenialOutweighsAGrantOnEveryProtocol() throws Exception {
        return Door.eachAction(ann, action -> {
            action.run("mine");
            assertRefused(REFUSED, () -> action.run("theirs"));
        });
    }

    @Test
    void aWiderFilterGetsNothingThatIsDenied() throws Exception {
        Door.mqtt(admin, client -> {
            client.publish("news/secret/kept", new byte[1], 1, true);
            client.publish("news/kept", new byte[1], 1, true);
        });
        ann.rest("PUT", "/v1/queues/stored", "{\"topics\": [\"news/#\"]}");
        ann.rest("PUT", "/v1/queues/bound", "");
        Door.rabbit(ann, channel -> channel.queueBind("bound", "amq.topic", "news.#"));
        admin.rest("PUT", "/v1/queues/witness", "{\"topics\": [\"news/log\"]}");

        for (boolean clean : List.of(true, false)) {
            List<String> heard = new CopyOnWriteArrayList<>();
            var options = ann.mqttOptions();
            options.setCleanSession(clean);
            var client = ann.mqtt("wide-" + clean, options);
            client.subscribe("news/#", 1, (topic, message) -> heard.add(topic));
            await().until(() -> heard.contains("news/kept"));

            long records = broker.messages("witness");
            admin.rest("POST", "/v1/logs/news.log/records", "denied");
            await().until(() -> broker.messages("witness") > records);
            admin.rest("POST", "/v1/topics/news/secret/live", "denied");
            admin.rest("POST", "/v1/topics/news/last", "allowed");

            await().until(() -> heard.contains("news/last"));
            assertThat(heard).containsExactly("news/kept", "news/last");
            Door.hangUp(client);
        }
        assertThat(List.of(broker.messages("stored"), broker.messages("bound"))).containsOnly(2L);
        assertThat(ann.rest("GET", "/v1/retained?filter=news/%23", ""))
                .contains("news/kept")
                .doesNotContain("secret");
        assertRefused(REFUSED, () -> ann.rest("POST", "/v1/topics/news/log", "into the log"));
    }

    @Test
    void aSharedSubscriptionIsNoWayRound() throws Exception {
        Door.mqtt(admin, owner -> {
            for (String filter : List.of("$share/g/+/secret/a", "$share/g/news/log")) {
                Door.subscribe(owner, filter);
                assertRefused(REFUSED, () -> Door.mqtt(ann, member -> Door.subscribe(member, filter)));
            }
        });
        assertRefused(REFUSED, () -> Door.mqtt(ann, first -> Door.subscribe(first, "$share/new/news/#")));
        Door.mqtt(ann, first -> Door.subscribe(first, "$share/new/news/open/#"));
    }

    @Test
    void aReplyTokenIsNoWayRound() throws Exception {
        admin.http()
                .send(
                        admin.request("/v1/queues/asked/messages")
                                .header("Crossdock-Reply-To", "queue://theirs")
                                .POST(HttpRequest.BodyPublishers.ofString("?"))
                                .build(),
                        HttpResponse.BodyHandlers.discarding());
        String token = broker.call(session -> session.queues().browse("asked", -1, 1, null))
                .get(0)
                .message()
                .replyToken();

        assertRefused(REFUSED, () -> ann.rest("POST", "/v1/queues/" + token + "/messages", "!"));
    }

    @Test
    void aNewDenialClosesConnectionsAndOutlastsAnImportAndARestart() throws Exception {
        admin.rest("PUT", "/v1/roles/later", "{}");
        admin.rest("PUT", "/v1/users/bob", "{\"password\": \"p\", \"roles\": [\"all\", \"later\"]}");
        Login bob = new Login(broker::port, "bob", "p");
        var connection = bob.rabbit();

        admin.rest("PUT", "/v1/roles/later", "{\"deny\": \"send queue://${user}\"}");
        await().until(() -> !connection.isOpen());

        JsonObject exported = new JsonObject(admin.rest("GET", "/v1/definitions", ""))
                .getJsonObject("roles")
                .getJsonObject("later");
        admin.rest("PUT", "/v1/roles/later", "{}");
        Door.REST.send(bob, "bob");
        admin.rest(
                "POST",
                "/v1/definitions",
                JsonObject.of("roles", JsonObject.of("later", exported)).encode());
        broker.restart();
        assertRefused(REFUSED, () -> Door.REST.send(bob, "bob"));
    }

    @Test
    void aRuleThatWouldDenyNothingIsRefused() {
        for (String rule :
                List.of("queue://a", "read queue://a", "send a", "send topic://a.*/b", "send queue://${clientId}")) {
            assertRefused(
                    ".*deny: .*",
                    () -> admin.rest(
                            "PUT", "/v1/roles/bad", JsonObject.of("deny", rule).encode()));
        }
    }
}
