package io.crossdock.system.crossing;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;
import static org.junit.jupiter.params.provider.Arguments.arguments;

import io.crossdock.api.Address;
import io.crossdock.api.HomeTopic;
import java.net.http.HttpResponse;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

/** Every client that has a reply address asks every other. */
class RequestReplyTest {
    static final String KAFKA_REPLIES = "spring-replies";

    private static final List<Protocol> ABLE = Stream.of(Protocol.values())
            .filter(protocol -> protocol.has(Protocol.Trait.REPLY))
            .toList();
    private static final List<AutoCloseable> SERVICES = new ArrayList<>();

    @RegisterExtension
    static final Stage STAGE = new Stage();

    private static Address.Log log(Protocol responder) {
        return new Address.Log("service." + responder);
    }

    private static Address address(Protocol responder) {
        return responder == Protocol.KAFKA ? log(responder) : new Address.Queue("service-" + responder);
    }

    @BeforeAll
    static void startServices() throws Exception {
        STAGE.rest("PUT", "/v1/logs/" + KAFKA_REPLIES, "{'partitions': 4}");
        for (Protocol responder : ABLE) {
            STAGE.define(log(responder));
            if (responder != Protocol.KAFKA) {
                STAGE.define(address(responder), HomeTopic.of(log(responder).name()));
            }
            SERVICES.add(STAGE.receiver(responder).serve(address(responder)));
        }
    }

    @AfterAll
    static void stopServices() throws Exception {
        for (AutoCloseable service : SERVICES) {
            service.close();
        }
    }

    static Stream<Arguments> pairs() {
        return ABLE.stream().flatMap(requester -> ABLE.stream().map(responder -> arguments(requester, responder)));
    }

    @ParameterizedTest(name = "{0} asks {1}")
    @MethodSource("pairs")
    void theReplyReachesTheRequesterWithItsOwnId(Protocol requester, Protocol responder) throws Exception {
        Address service = requester == Protocol.KAFKA ? log(responder) : address(responder);

        assertThat(STAGE.sender(requester).ask(service, "ça va, " + responder + "?"))
                .isEqualTo("ÇA VA, " + responder + "?");

        assertThat(STAGE.rest("GET", "/v1/queues?limit=1000", "").encode()
                        + STAGE.rest("GET", "/v1/logs?limit=1000", "").encode())
                .doesNotContain("crossdock-reply");
    }

    @Test
    void aTokenCannotBeAlteredAndALateReplyIsDropped() {
        Address.Queue requests = STAGE.define(new Address.Queue(Stage.unique("slow")));
        HttpResponse<String> timedOut =
                STAGE.request("POST", RestParty.sendPath(requests) + "?reply=50ms", "?", "Crossdock-Ttl", "1m");
        assertThat(timedOut.statusCode()).isEqualTo(504);
        String replyTo = STAGE.request("POST", RestParty.path(requests) + "/receive?ack=auto", "")
                .headers()
                .firstValue("Crossdock-Reply-To")
                .orElseThrow();
        String path = RestParty.sendPath(Address.parse(replyTo));

        await().untilAsserted(() -> assertThat(STAGE.rest("POST", path, "late").getBoolean("routed"))
                .isFalse());
        assertThat(STAGE.request("POST", path.replace("reply.", "reply.AAAA"), "forged")
                        .statusCode())
                .isEqualTo(403);
        assertThat(STAGE.request("POST", "/v1/topics/crossdock-reply.x", "forged")
                        .statusCode())
                .isEqualTo(403);
    }

    @Test
    void aRequestThatCannotBeAnsweredIsRefusedAtOnce() {
        assertThat(STAGE.request("POST", "/v1/topics/nobody?reply=30s", "?").statusCode())
                .isEqualTo(503);
        assertThat(STAGE.request("POST", "/v1/topics/nobody?reply=soon", "?").statusCode())
                .isEqualTo(400);
        assertThat(STAGE.request("POST", "/v1/topics/nobody?reply=1s", "?", "Crossdock-Reply-To", "queue://x")
                        .statusCode())
                .isEqualTo(400);
        assertThat(STAGE.request("GET", "/v1/replies/unknown", "").statusCode()).isEqualTo(404);
    }

    @Test
    void anAsynchronousReplyWaitsAtItsUrlUntilItIsDeleted() {
        HttpResponse<String> accepted =
                STAGE.request("POST", RestParty.sendPath(address(Protocol.JMS_OPENWIRE)) + "?reply=async", "job");
        String url = accepted.headers().firstValue("Location").orElseThrow();

        assertThat(accepted.statusCode()).isEqualTo(202);
        assertThat(RestParty.request(STAGE.receiverPort("http"), "GET", url + "?wait=30s", "")
                        .body())
                .isEqualTo("JOB");
        assertThat(STAGE.request("GET", url, "").body()).isEqualTo("JOB");
        assertThat(STAGE.request("DELETE", url, "").statusCode()).isEqualTo(204);
        assertThat(STAGE.request("GET", url, "").statusCode()).isEqualTo(404);
    }
}
