package io.crossdock.mqtt.codec;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.crossdock.api.Topic;
import java.util.List;
import java.util.Random;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class TopicNamesTest {
    @ParameterizedTest
    @CsvSource({"c++/#1, c%2B%2B/%231", "100%, 100%", "a%20b%25, a%20b%25", "%2B, %252B", "%2523, %252523"})
    void escapesOnlyWhatMqttForbidsAndWhatLooksLikeIt(String name, String spelled) {
        assertThat(TopicNames.spell(Topic.of(name)).name()).isEqualTo(spelled);
        assertThat(TopicNames.address(Topic.of(spelled))).isEqualTo(Topic.of(name));
    }

    @Test
    void escapingIsOneToOne() {
        List<String> pieces = List.of("%", "25", "2B", "23", "00", "2", "+", "#", "\0", "a");
        Random random = new Random(7);
        for (int round = 0; round < 50_000; round++) {
            String name = random.ints(6, 0, pieces.size()).mapToObj(pieces::get).collect(Collectors.joining());
            String legal = name.replaceAll("[+#\0]", "");

            assertThat(TopicNames.escape(name)).doesNotContain("+", "#", "\0");
            assertThat(TopicNames.unescape(TopicNames.escape(name))).isEqualTo(name);
            assertThat(TopicNames.escape(TopicNames.unescape(legal))).isEqualTo(legal);
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"", "a/#/b", "a#", "#/", "a+", "+a/b", "a/++"})
    void refusesMisplacedWildcards(String filter) {
        assertThatThrownBy(() -> TopicNames.filter(filter)).isInstanceOf(Violation.class);
    }

    @Test
    void starAndGreaterThanAreOrdinaryCharacters() {
        assertThat(TopicNames.filter("*/>").hasWildcards()).isFalse();
    }
}
