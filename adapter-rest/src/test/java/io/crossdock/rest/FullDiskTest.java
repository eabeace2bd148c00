package io.crossdock.rest;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.Map;
import org.junit.jupiter.api.Test;

class FullDiskTest extends RestFixture {
    @Override
    Map<String, String> settings() {
        return Map.of("limits.minFreeDisk", "100000TiB");
    }

    @Test
    void aSendIsToldToComeBackAndDoesNotWait() {
        put("/v1/queues/a", "").is(201);
        Answer answer = post("/v1/queues/a/messages", "x").isProblem(429, "");
        assertThat(answer.json().getString("reason")).isEqualTo("busy");
        assertThat(answer.header("Retry-After")).isEqualTo("1");
        post("/v1/queues/a/receive", "").is(204);
    }
}
