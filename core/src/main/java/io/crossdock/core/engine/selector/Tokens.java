package io.crossdock.core.engine.selector;

import io.crossdock.api.Refusal;
import io.crossdock.api.Text;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Splits a selector into tokens, one ahead. */
final class Tokens {
    enum Kind {
        /** A keyword, in upper case, or an operator. */
        SYMBOL,
        IDENTIFIER,
        STRING,
        NUMBER,
        END
    }

    private static final Set<String> KEYWORDS =
            Set.of("AND", "OR", "NOT", "BETWEEN", "LIKE", "IN", "IS", "ESCAPE", "NULL", "TRUE", "FALSE");
    private static final Pattern NUMBER =
            Pattern.compile("0[xX]\\p{XDigit}++[lL]?|(\\d++\\.?+\\d*+|\\.\\d++)([eE][+-]?\\d++)?[lLfFdD]?");
    private static final Pattern OPERATOR = Pattern.compile("<>|<=|>=|[-+*/%=<>(),]");

    private final String source;
    private int start;
    private int end;
    private Kind kind = Kind.END;
    private String text = "";

    Tokens(String source) {
        this.source = source;
        advance();
    }

    Kind kind() {
        return kind;
    }

    /** Returns the current token's text, and moves on. */
    String take(Kind expected, String description) {
        if (kind != expected) {
            throw mistake("expected " + description);
        }
        String taken = text;
        advance();
        return taken;
    }

    boolean isAt(String symbol) {
        return kind == Kind.SYMBOL && text.equals(symbol);
    }

    boolean skip(String symbol) {
        return skipAny(symbol) != null;
    }

    @Nullable
    String skipAny(String... symbols) {
        return kind == Kind.SYMBOL && List.of(symbols).contains(text) ? take(Kind.SYMBOL, text) : null;
    }

    void expect(String symbol) {
        if (!skip(symbol)) {
            throw mistake("expected " + symbol);
        }
    }

    Refusal mistake(String what) {
        return Refusal.invalid(
                "the selector " + Text.quote(source) + " is wrong at column " + (start + 1) + ": " + what);
    }

    private void advance() {
        while (end < source.length() && Character.isWhitespace(source.charAt(end))) {
            end++;
        }
        start = end;
        if (start == source.length()) {
            kind = Kind.END;
            return;
        }
        char first = source.charAt(start);
        if (first == '\'' || first == '"') {
            kind = first == '"' ? Kind.IDENTIFIER : Kind.STRING;
            text = quoted(first);
        } else if (Character.isJavaIdentifierStart(first)) {
            word();
        } else if (!match(NUMBER, Kind.NUMBER) && !match(OPERATOR, Kind.SYMBOL)) {
            throw mistake("unexpected " + Text.quote(String.valueOf(first)));
        }
    }

    private void word() {
        while (end < source.length() && Character.isJavaIdentifierPart(source.charAt(end))) {
            end++;
        }
        String word = source.substring(start, end);
        String upper = word.toUpperCase(Locale.ROOT);
        kind = KEYWORDS.contains(upper) ? Kind.SYMBOL : Kind.IDENTIFIER;
        text = kind == Kind.SYMBOL ? upper : word;
    }

    private boolean match(Pattern pattern, Kind found) {
        Matcher matcher = pattern.matcher(source).region(start, source.length());
        if (!matcher.lookingAt()) {
            return false;
        }
        kind = found;
        text = matcher.group();
        end = matcher.end();
        return true;
    }

    /** A doubled quote stands for one. */
    private String quoted(char quote) {
        StringBuilder value = new StringBuilder();
        while (true) {
            int close = source.indexOf(quote, end + 1);
            if (close < 0) {
                throw mistake("the quote is never closed");
            }
            value.append(source, end + 1, close);
            end = close + 1;
            if (end == source.length() || source.charAt(end) != quote) {
                return value.toString();
            }
            value.append(quote);
        }
    }
}
