package io.crossdock.rest;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.crossdock.rest.admin.OpenApi;
import io.crossdock.rest.http.Endpoint;
import java.time.Duration;
import java.util.Base64;
import java.util.Map;
import java.util.Set;
import org.junit.jupiter.api.Test;

class LoginTest extends RestFixture {
    private static final String PASSWORD = "s\u00e9cret:with colon";

    @Override
    Map<String, String> settings() {
        return Map.of("admin.password", PASSWORD, "security.deny", "send queue://audit*");
    }

    @Test
    void theRightPasswordIsLetIn() {
        post("/v1/queues/a/messages", "x", basic("admin:" + PASSWORD)).is(200);
        assertThat(post("/v1/queues/a/receive", "", basic("admin:" + PASSWORD)).text())
                .isEqualTo("x");
    }

    @Test
    void anyOtherLoginIsChallenged() {
        assertThat(get("/v1/queues").isProblem(401, "").header("WWW-Authenticate"))
                .startsWith("Basic");
        get("/v1/queues", basic("admin:wrong")).isProblem(401, "");
        get("/v1/queues", basic("nobody:" + PASSWORD)).isProblem(401, "");
        get("/v1/queues", basic("admin")).isProblem(401, "Basic");
        get("/v1/queues", "Authorization", "Basic !").isProblem(401, "Basic");
        get("/v1/queues", "Authorization", "Bearer abc").isProblem(401, "wrong");
    }

    @Test
    void onlyHealthAndTheDescriptionAreOpen() {
        for (Endpoint endpoint : Routes.endpoints(Duration.ofSeconds(1), 0)) {
            boolean open = Set.of("/health/live", "/health/ready", OpenApi.PATH).contains(endpoint.path());
            send(endpoint.method().name(), endpoint.path().replaceAll("[{}]", ""), "")
                    .is(open ? 200 : 401);
        }
    }

    @Test
    void aForbiddenSendIsRefused() {
        post("/v1/queues/audit/messages", "x", basic("admin:" + PASSWORD)).isProblem(403, "audit");
    }

    private static String[] basic(String pair) {
        return new String[] {"Authorization", "Basic " + Base64.getEncoder().encodeToString(pair.getBytes(UTF_8))};
    }
}
