package io.crossdock.core.engine.selector;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.crossdock.api.Content;
import io.crossdock.api.Limits;
import io.crossdock.api.Message;
import io.crossdock.api.Property;
import io.crossdock.api.Reason;
import io.crossdock.api.Settings;
import io.crossdock.api.Topic;
import io.crossdock.core.broker.config.BrokerSettings;
import java.util.List;
import java.util.Random;
import org.apache.activemq.artemis.api.core.SimpleString;
import org.apache.activemq.artemis.selector.filter.FilterException;
import org.apache.activemq.artemis.selector.filter.Filterable;
import org.apache.activemq.artemis.selector.impl.SelectorParser;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class SelectorTest {
    private static final Limits LIMITS = BrokerSettings.limits(Settings.NONE);
    private static final Message MESSAGE = Message.to(
                    Topic.of("t"),
                    Content.text("{\"total\":120.5,\"items\":[{\"sku\":\"a\"},{\"sku\":\"b\"}],\"note\":null}")
                            .withProperties(List.of(
                                    new Property("n", 5),
                                    new Property("m", 2L),
                                    new Property("d", 2.5),
                                    new Property("s", "ab_c"),
                                    new Property("typed", "10"),
                                    new Property("yes", true),
                                    Property.untyped("untyped", "10"),
                                    Property.untyped("word", "ten"),
                                    Property.untyped("with-dash", "true"))))
            .key("k".getBytes(UTF_8))
            .build();

    private static boolean matches(String selector) {
        return Selector.parse(selector, LIMITS).matches(MESSAGE, 0);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "untyped > 9 AND untyped = 10 AND untyped = '10' AND untyped + 1 = 11",
                "typed = '10'",
                "\"with-dash\"",
                "\"$.total\" > 100",
                "\"$.items[1].sku\" = 'b'",
                "\"$.note\" IS NULL AND \"$.items[2]\" IS NULL AND \"$.items\" IS NOT NULL",
                "JMSPriority = 4 AND JMSXGroupID = 'k' AND JMSDeliveryMode = 'PERSISTENT'",
                "s LIKE 'ab\\_%' ESCAPE '\\'",
                "n / 2 = 2 and n / 2.0 = 2.5",
                "n = 0x5 AND n = 05 AND n = 5L AND d = 25e-1",
                "n > -9223372036854775808",
                "missing = 1 OR yes",
                "'it''s' LIKE 'it_s'"
            })
    void selects(String selector) {
        assertThat(matches(selector)).isTrue();
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "typed = 10",
                "typed > 9",
                "word > 9",
                "NOT word > 9",
                "missing <> 1",
                "NOT missing = 1",
                "n / 0 = 1",
                "N = 5",
                "s"
            })
    void doesNotSelect(String selector) {
        assertThat(matches(selector)).isFalse();
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "n =",
                "n = 'a",
                "(n = 1",
                "n == 1",
                "n + 1",
                "'a' > 'b'",
                "n IN (1)",
                "s LIKE s",
                "NULL = 1",
                "TRUE = 0",
                "FALSE <> 'a'",
                "n = 1 n",
                "XPATH '/a'",
                "n = 99999999999999999999",
                "s LIKE 'a' ESCAPE 'ab'",
                "n NOT 1",
                "\"$.a[\" = 1",
                "'a' + 'b' = s"
            })
    void refuses(String selector) {
        assertThatThrownBy(() -> matches(selector)).hasFieldOrPropertyWithValue("reason", Reason.INVALID);
    }

    @Test
    void boundsLengthAndDepthButNotLongChains() {
        assertThatThrownBy(() -> matches("(".repeat(101) + "yes" + ")".repeat(101)))
                .hasMessageContaining("limits.selectorDepth");
        assertThatThrownBy(() -> matches("NOT ".repeat(10_000) + "yes")).hasMessageContaining("limits.selectorDepth");
        assertThatThrownBy(() -> matches("yes" + " ".repeat(70_000))).hasMessageContaining("limits.selectorSize");
        assertThat(matches("n=1 OR ".repeat(4_000) + "0" + "+1".repeat(10_000) + " = 10000"))
                .isTrue();
        assertThat(new Like("%a".repeat(50) + "b", -1).matches("a".repeat(10_000)))
                .isFalse();
    }

    @Test
    void agreesWithArtemisOnRandomSelectors() throws FilterException {
        Filterable theirs = new Filterable() {
            @Override
            public <T> T getBodyAs(Class<T> type) {
                return null;
            }

            @Override
            public Object getProperty(SimpleString name) {
                return MESSAGE.content().property(name.toString());
            }

            @Override
            public Object getLocalConnectionId() {
                return null;
            }
        };
        Random random = new Random(1);
        for (int i = 0; i < 3_000; i++) {
            String selector = condition(random, 3);
            assertThat(matches(selector))
                    .as(selector)
                    .isEqualTo(SelectorParser.parse(selector).matches(theirs));
        }
    }

    private static String condition(Random random, int depth) {
        return switch (random.nextInt(depth == 0 ? 5 : 9)) {
            case 0 ->
                number(random)
                        + pick(random, " = ", " <> ", " < ", " <= ", " > ", " >= ")
                        + pick(random, "2", "5", "2.5", "n", "d");
            case 1 -> number(random) + pick(random, " BETWEEN ", " NOT BETWEEN ") + "2 AND 5";
            case 2 ->
                pick(random, "s", "missing")
                        + pick(random, " LIKE ", " NOT LIKE ")
                        + pick(random, "'a%'", "'%b_c'", "'_'", "'%%c%'");
            case 3 -> pick(random, "s", "typed", "missing") + pick(random, " IN ", " NOT IN ") + "('ab_c', 'x')";
            case 4 -> pick(random, "n", "missing") + pick(random, " IS NULL", " IS NOT NULL");
            case 5 -> "NOT (" + condition(random, depth - 1) + ")";
            default -> condition(random, depth - 1) + pick(random, " AND ", " OR ") + condition(random, depth - 1);
        };
    }

    private static String number(Random random) {
        return pick(random, "n", "m", "d", "missing") + pick(random, "", " + 1", " * m - 3", " - n");
    }

    private static String pick(Random random, String... choices) {
        return choices[random.nextInt(choices.length)];
    }
}
