package io.crossdock.rest;

import static org.assertj.core.api.Assertions.assertThat;

import io.vertx.core.json.JsonObject;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class DefinitionMemoryTest extends RestFixture {
    @Override
    Map<String, String> settings() {
        return Map.of("limits.definitionMemory", "128KiB");
    }

    @Test
    void rolesAndWebhooksAreRefusedByNameUntilSomeAreDeleted() {
        List<String> rights =
                IntStream.range(0, 100).mapToObj(i -> "queue://q" + i).toList();
        String role = JsonObject.of("send", rights).encode();
        int roles = 0;
        while (roles < 10 && put("/v1/roles/r" + roles, role).status() == 201) {
            roles++;
        }
        assertThat(roles).isBetween(2, 4);
        put("/v1/roles/more", role).isProblem(429, "another role", "limits.definitionMemory");
        String webhook = json("{'queue': 'q', 'url': 'http://127.0.0.1:1/', 'paused': true}");
        put("/v1/webhooks/hook", webhook).isProblem(429, "limits.definitionMemory");

        for (int i = 0; i < roles; i++) {
            send("DELETE", "/v1/roles/r" + i, "").is(204);
        }
        put("/v1/webhooks/hook", webhook).is(201);
    }
}
