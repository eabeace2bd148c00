package io.crossdock.api;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class TypedNamesTest {
    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            a/#, b/#             | list
            a/b, c/d             | list
            a/#,b/#              | wildcard
            a/+;b/+              | wildcard
            a/# b/#              | wildcard
            topic://a,topic://b  | list
            orders.*             | wildcard
            a/b#                 | wildcard
            'a/# '               | space
            ' a/#'               | space
            a/b\u00a0            | space
            \ufeffa/b            | space
            queue://a            | queue://
            topic://topic://a    | topic://
            """)
    void aSlipInAFilterIsRefusedWithItsCause(String typed, String cause) {
        assertThatThrownBy(() -> TypedNames.filter(typed)).hasMessageContaining(cause);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "a/+/#",
                "geo/52.1,13.4",
                "sms/+4912345",
                "c++/>",
                "caf\u00e9 cr\u00e8me/v1.2",
                "/a//b/",
                "a /b",
                "\\*/x"
            })
    void anOrdinaryFilterIsReadWithOrWithoutItsScheme(String typed) {
        assertThat(TypedNames.filter(typed))
                .isEqualTo(TypedNames.filter("topic://" + typed))
                .isEqualTo(TopicFilter.parse(typed));
    }

    @ParameterizedTest
    @ValueSource(strings = {"a/#, b/#", "topic://a/#", "C#", " a/b ", "Smith, John/+", "\\#"})
    void aStoredFilterIsSpelledSoThatItReadsBack(String stored) {
        TopicFilter filter = TopicFilter.parse(stored);
        assertThat(TypedNames.filter(TypedNames.spell(filter))).isEqualTo(filter);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "pay ",
                " pay",
                "pay\n",
                "pay\u00a0",
                "\ufeffpay",
                "queue://pay",
                "topic://a",
                "/queue/pay",
                "/exchange/x/k"
            })
    void aSlipInAQueueNameIsRefused(String typed) {
        assertThatThrownBy(() -> TypedNames.checkQueue(typed)).hasMessageContaining("the queue name");
    }
}
