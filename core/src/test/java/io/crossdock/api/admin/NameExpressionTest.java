package io.crossdock.api.admin;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.crossdock.api.Refusal;
import java.util.List;
import java.util.regex.Pattern;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class NameExpressionTest {
    private static final List<String> NAMES = List.of(
            "orders", "orders.dlq", "amq.gen-1", "amq.default", "my-orders", "a|b", "dlq.x", "logs.dlq.old", "b", "7)");

    @ParameterizedTest
    @ValueSource(
            strings = {
                "orders", "^orders$", "^(amq\\.gen.*|amq\\.default)$", ".*", "^$", "^(?!amq\\.).*",
                        "^(?!amq\\.)(?!.*\\.dlq$)o",
                "^.*(?<!\\.dlq)$", "^((?!dlq).)*$", "^(?!(amq|dlq)\\.).+|default", "^(?![|)a])\\w", "^(?!a\\|)a|^b",
                        "(?i)ORD", "\\d{1}\\)"
            })
    void findsWhatABacktrackingEngineFinds(String text) {
        assertThat(NAMES.stream().filter(NameExpression.of(text)::finds))
                .containsExactlyElementsOf(NAMES.stream()
                        .filter(Pattern.compile(text).asPredicate())
                        .toList());
    }

    @ParameterizedTest
    @ValueSource(strings = {"*", "(a", "^(?!a", "a(?!b)c", "(a)\\1", "((a{100}){100}){100}", "^((?!a).)*b((?!c).)*$"})
    void refusesWhatItCannotRunInLinearTime(String text) {
        assertThatThrownBy(() -> NameExpression.of(text))
                .isInstanceOf(Refusal.class)
                .hasMessageContaining("expression");
    }
}
