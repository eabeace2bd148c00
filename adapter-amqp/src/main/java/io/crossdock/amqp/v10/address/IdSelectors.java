package io.crossdock.amqp.v10.address;

import io.crossdock.api.Values;
import java.util.HexFormat;
import java.util.Locale;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Qpid JMS shows an id that is not a string starting with {@code ID:} under a prefix, as in {@code ID:AMQP_UUID:...},
 * and applications put that in selectors. The broker's selectors see the id itself, so this takes the prefixes off the
 * literals that are compared with {@code JMSMessageID} or {@code JMSCorrelationID}.
 */
public final class IdSelectors {
    private static final Pattern TOKEN = Pattern.compile("(?:'[^']*+')++|\"[^\"]*+\"|[\\p{L}\\p{N}_$]++");
    private static final Pattern PREFIXED =
            Pattern.compile("'ID:AMQP_(UUID|ULONG|STRING|NO_PREFIX|BINARY):(.*)'", Pattern.DOTALL);
    private static final Pattern ID_FOLLOWS = Pattern.compile("\\s*+(?:=|<>)\\s*+JMS(?:Message|Correlation)ID\\b");
    private static final Set<String> ID_HEADERS = Set.of("JMSMessageID", "JMSCorrelationID");
    private static final Set<String> OPERATORS = Set.of("NOT", "IN", "LIKE");

    private IdSelectors() {}

    public static String rewrite(String selector) {
        if (!selector.contains("'ID:AMQP_")) {
            return selector;
        }
        StringBuilder out = new StringBuilder();
        Matcher token = TOKEN.matcher(selector);
        boolean afterId = false;
        while (token.find()) {
            String text = token.group();
            if (!text.startsWith("'")) {
                afterId = ID_HEADERS.contains(text) || (afterId && OPERATORS.contains(text.toUpperCase(Locale.ROOT)));
            } else if (afterId
                    || ID_FOLLOWS
                            .matcher(selector)
                            .region(token.end(), selector.length())
                            .lookingAt()) {
                token.appendReplacement(out, Matcher.quoteReplacement(unprefixed(text)));
            }
        }
        return token.appendTail(out).toString();
    }

    private static String unprefixed(String literal) {
        Matcher id = PREFIXED.matcher(literal);
        if (!id.matches()) {
            return literal;
        }
        try {
            String text = switch (id.group(1)) {
                case "BINARY" ->
                    Values.text(HexFormat.of().parseHex(id.group(2))).replace("'", "''");
                case "ULONG" -> Long.toString(Long.parseUnsignedLong(id.group(2)));
                default -> id.group(2);
            };
            return "'" + text + "'";
        } catch (IllegalArgumentException notAnId) {
            return literal;
        }
    }
}
