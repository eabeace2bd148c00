package io.crossdock.core.broker.server;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.code_intelligence.jazzer.junit.FuzzTest;
import io.crossdock.api.LogSettings;
import io.crossdock.api.QueueSettings;
import io.crossdock.api.Refusal;
import io.crossdock.api.Setting;
import io.crossdock.api.Settings;
import io.crossdock.api.admin.PasswordHash;
import io.crossdock.core.broker.config.BrokerSettings;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.params.provider.MethodSource;

/** Each setting refuses a text, or reads what it prints of it as the same. That takes in sizes, durations and lists. */
class SettingsFuzzer {
    private static final List<Setting<?>> SETTINGS = Stream.of(
                    BrokerSettings.all(), QueueSettings.all(), LogSettings.all())
            .flatMap(List::stream)
            .toList();

    /** The first byte picks the setting. */
    static Stream<byte[]> seeds() {
        return Stream.concat(
                        IntStream.range(0, SETTINGS.size())
                                .mapToObj(i -> (char) i + Settings.NONE.print(SETTINGS.get(i))),
                        Stream.of("\0rabbitmq-sha256:" + "A".repeat(48)))
                .map(text -> text.getBytes(ISO_8859_1));
    }

    @MethodSource("seeds")
    @FuzzTest(maxDuration = "20s")
    void readsOrRefuses(byte[] bytes) {
        if (bytes.length == 0) {
            return;
        }
        String text = new String(bytes, 1, bytes.length - 1, UTF_8);
        check(SETTINGS.get((bytes[0] & 0xff) % SETTINGS.size()), text);
        try {
            assertThat(PasswordHash.parse(text).print()).isEqualTo(text);
        } catch (Refusal refused) {
            assertThat(refused.detail()).startsWith("passwordHash");
        }
    }

    private static <T> void check(Setting<T> setting, String text) {
        T value;
        try {
            value = setting.parse(text);
        } catch (Refusal refused) {
            assertThat(refused.detail()).startsWith(setting.key());
            return;
        }
        assertThat(setting.parse(setting.print(value))).as(setting.key()).isEqualTo(value);
    }
}
