package io.crossdock.core.broker.security;

import static org.assertj.core.api.Assertions.assertThat;

import io.crossdock.api.Client;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class FailedLoginsTest {
    private static String key(String user) {
        return FailedLogins.key(new Client("test", "c", "127.0.0.1:1"), user);
    }

    @Test
    void theSpellingsThatADirectoryTakesForOneNameShareTheirFailures() {
        assertThat(Stream.of("ANN", " a nn", "ａｎn", "a\u00a0nn", "a\ufe00nn", "ánn", "ªnn")
                        .map(FailedLoginsTest::key))
                .containsOnly(key("ann"));
        assertThat(key("anne")).isNotEqualTo(key("ann"));
    }
}
