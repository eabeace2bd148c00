package io.crossdock.core.definitions;

import org.junit.jupiter.params.provider.CsvSource;
import io.crossdock.api.HomeTopic;
import java.util.List;
import io.crossdock.api.LogSettings;
import io.crossdock.api.LogSpec;
import org.junit.jupiter.params.ParameterizedTest;

import static org.assertj.core.api.Assertions.assertThat;

class UnmarkedStreamsTest {
    @ParameterizedTest
    @CsvSource({"amqp, OFF, true", "amqp, AUTO, false", "kafka, OFF, false", "http, OFF, false"})
    void onlyWhatAnAmqpClientDeclaredAsAStreamIsMarked(String protocol, HomeTopic home, boolean stream) {
        LogDefinition stored = new LogDefinition(1, List.of(0), new Owner("u", "", protocol, 0), LogSpec.named("l").with(LogSettings.HOME_TOPIC, home));
        assertThat(UnmarkedStreams.mark(stored).isStream()).isEqualTo(stream);
    }
}
