package io.crossdock.core.engine.catalog;

import static org.assertj.core.api.Assertions.assertThat;

import io.crossdock.api.HomeTopic;
import io.crossdock.api.LogSettings;
import io.crossdock.api.LogSpec;
import java.util.List;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class UnmarkedStreamsTest {
    @ParameterizedTest
    @CsvSource({"amqp, OFF, true", "amqp, AUTO, false", "kafka, OFF, false", "http, OFF, false"})
    void onlyWhatAnAmqpClientDeclaredAsAStreamIsMarked(String protocol, HomeTopic home, boolean stream) {
        LogDefinition stored = new LogDefinition(
                1,
                List.of(0),
                new Owner("u", "", protocol, 0),
                LogSpec.named("l").with(LogSettings.HOME_TOPIC, home));
        assertThat(UnmarkedStreams.mark(stored).isStream()).isEqualTo(stream);
    }
}
