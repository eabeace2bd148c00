package io.crossdock.rest;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.crossdock.api.Address;
import io.crossdock.rest.admin.NamedResources;
import java.util.Base64;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** Who may define what, and who may ask and answer, once logins are on. */
class GatewayRightsTest extends RestFixture {
    @Override
    Map<String, String> settings() {
        return Map.of("admin.password", "long enough");
    }

    private Answer as(String user, String method, String path, String body) {
        return send(
                method,
                path,
                json(body),
                "Authorization",
                "Basic " + Base64.getEncoder().encodeToString((user + ":long enough").getBytes(UTF_8)));
    }

    @BeforeEach
    void defineUsers() {
        as("admin", "PUT", "/v1/queues/jobs", "");
        Map.of(
                        "asker",
                        "{'send': ['queue://jobs']}",
                        "worker",
                        "{'receive': ['queue://jobs'], 'manage': ['queue://*']}")
                .forEach((name, role) -> {
                    as("admin", "PUT", "/v1/roles/" + name, role);
                    assertThat(as(
                                            "admin",
                                            "PUT",
                                            "/v1/users/" + name,
                                            "{'password': 'long enough', 'roles': ['" + name + "']}")
                                    .status())
                            .isBetween(200, 201);
                });
    }

    private void answerNext() {
        String replyTo = as("worker", "POST", "/v1/queues/jobs/receive?wait=10s&ack=auto", "")
                .is(200)
                .header("Crossdock-Reply-To");
        as("worker", "POST", "/v1/queues/" + Address.parse(replyTo).name() + "/messages", "done")
                .is(200);
    }

    @Test
    void neitherSideNeedsARightForTheReplyAndOnlyTheAskerReadsIt() {
        String url = as("asker", "POST", "/v1/queues/jobs/messages?reply=async", "job")
                .is(202)
                .header("Location");
        answerNext();
        assertThat(as("asker", "GET", url + "?wait=10s", "").is(200).text()).isEqualTo("done");
        as("worker", "GET", url, "").is(404);
        as("asker", "DELETE", url, "").is(204);

        CompletableFuture<Void> answered = CompletableFuture.runAsync(this::answerNext);
        assertThat(as("asker", "POST", "/v1/queues/jobs/messages?reply=10s", "job")
                        .is(200)
                        .text())
                .isEqualTo("done");
        answered.join();
    }

    /** Returns the path that answers by the request's token. */
    private String askWithRepliesAt(String queue) {
        as("admin", "PUT", "/v1/queues/" + queue, "");
        send(
                        "POST",
                        "/v1/queues/jobs/messages",
                        "job",
                        "Crossdock-Reply-To",
                        "queue://" + queue,
                        "Authorization",
                        "Basic " + Base64.getEncoder().encodeToString("asker:long enough".getBytes(UTF_8)))
                .is(200);
        String token = broker.call(session -> session.queues().browse("jobs", -1, 1, null))
                .get(0)
                .message()
                .replyToken();
        as("worker", "POST", "/v1/queues/jobs/receive?ack=auto", "").is(200);

        return "/v1/queues/" + token + "/messages";
    }

    @Test
    void aTokenLeadsNowhereThatItsRequesterCouldNotSend() {
        String reply = askWithRepliesAt("vault");
        as("worker", "POST", reply, "x").isProblem(403, "neither the requester");
        assertThat(as("admin", "POST", reply, "x").is(200).json().getBoolean("routed"))
                .isTrue();
    }

    @Test
    void aTokenLendsItsRequestersRightOnlyWhileTheRequesterHasIt() {
        String both = "{'send': ['queue://jobs', 'queue://answers*']}";
        as("admin", "PUT", "/v1/roles/asker", both).is(200);
        String reply = askWithRepliesAt("answers");
        as("worker", "POST", reply, "x").is(200);

        as("admin", "PUT", "/v1/roles/asker", "{'send': ['queue://jobs']}").is(200);
        as("worker", "POST", reply, "x").isProblem(403, "neither the requester");

        as("admin", "PUT", "/v1/roles/asker", both).is(200);
        as("worker", "POST", reply, "x").is(200);
        String noRoomForTheAsker = askWithRepliesAt("answers" + "s".repeat(145));
        as("worker", "POST", noRoomForTheAsker, "x").isProblem(403, "neither the requester");
        as("admin", "POST", noRoomForTheAsker, "x").is(200);

        as("admin", "DELETE", "/v1/users/asker", "").is(204);
        as("worker", "POST", reply, "x").isProblem(403, "neither the requester");
    }

    @Test
    void onlyAnAdministratorSeesOrDefinesBridgesWebhooksAndSchemas() {
        NamedResources.endpoints()
                .forEach(endpoint -> as(
                                "worker",
                                endpoint.method().name(),
                                endpoint.path().replace("{name}", "a"),
                                "")
                        .is(403));
    }
}
