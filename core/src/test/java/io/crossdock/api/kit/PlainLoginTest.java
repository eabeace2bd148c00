package io.crossdock.api.kit;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.crossdock.api.Reason;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class PlainLoginTest {
    @Test
    void theUserIsTextAndThePasswordIsBytes() {
        assertThat(PlainLogin.parse("zoë\0zoë\0".getBytes(UTF_8)).user()).isEqualTo("zoë");
        assertThat(PlainLogin.parse(new byte[] {0, 'a', 0, -1, -2}).password()).containsExactly(-1, -2);
    }

    @ParameterizedTest
    @ValueSource(strings = {"", "ann", "|ann", "|ann|secret|", "bob|ann|secret"})
    void anythingElseIsABadLogin(String response) {
        assertThatThrownBy(() -> PlainLogin.parse(response.replace('|', '\0').getBytes(UTF_8)))
                .hasFieldOrPropertyWithValue("reason", Reason.BAD_LOGIN);
    }
}
