package io.crossdock.core.engine.selector;

import io.crossdock.api.Property;
import java.time.Instant;
import java.util.UUID;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Comparison and arithmetic, by section 3.8.1.1 of Jakarta Messaging 3.1. Unlike types compare as false. */
final class Operators {
    private static final Pattern INTEGER = Pattern.compile("[+-]?\\d{1,18}");
    private static final Pattern DECIMAL = Pattern.compile("[+-]?(\\d++\\.?\\d*+|\\.\\d++)([eE][+-]?\\d++)?");

    private Operators() {}

    static @Nullable Boolean compare(String operator, @Nullable Object leftValue, @Nullable Object rightValue) {
        boolean equality = operator.equals("=") || operator.equals("<>");
        Object left = coerce(leftValue, rightValue, equality);
        Object right = coerce(rightValue, leftValue, equality);
        if (left == null || right == null) {
            return null;
        }
        if (left instanceof Number a && right instanceof Number b) {
            return compareNumbers(operator, a, b);
        }
        boolean alike = (left instanceof String && right instanceof String)
                || (left instanceof Boolean && right instanceof Boolean);
        return alike && equality && left.equals(right) == operator.equals("=");
    }

    private static boolean compareNumbers(String operator, Number left, Number right) {
        boolean exact = isExact(left) && isExact(right);
        boolean less = exact ? left.longValue() < right.longValue() : left.doubleValue() < right.doubleValue();
        boolean same = exact ? left.longValue() == right.longValue() : left.doubleValue() == right.doubleValue();
        boolean more = exact ? left.longValue() > right.longValue() : left.doubleValue() > right.doubleValue();
        return switch (operator) {
            case "=" -> same;
            case "<>" -> !same;
            case "<" -> less;
            case "<=" -> less || same;
            case ">" -> more;
            default -> more || same;
        };
    }

    /** Untyped text takes the type of what it is compared with. */
    private static @Nullable Object coerce(@Nullable Object value, @Nullable Object other, boolean equality) {
        if (value instanceof Property.Untyped) {
            if (other instanceof Boolean) {
                return truth(value);
            }
            return other instanceof Number || !equality ? number(value) : value.toString();
        }
        if (value instanceof Instant time) {
            return time.toEpochMilli();
        }
        return value instanceof Character || value instanceof UUID ? value.toString() : value;
    }

    static @Nullable Object calculate(char operator, @Nullable Object leftValue, @Nullable Object rightValue) {
        Number left = number(leftValue);
        Number right = number(rightValue);
        if (left == null || right == null) {
            return null;
        }
        if (isExact(left) && isExact(right)) {
            return calculate(operator, left.longValue(), right.longValue());
        }
        return switch (operator) {
            case '+' -> left.doubleValue() + right.doubleValue();
            case '-' -> left.doubleValue() - right.doubleValue();
            case '*' -> left.doubleValue() * right.doubleValue();
            case '/' -> left.doubleValue() / right.doubleValue();
            default -> left.doubleValue() % right.doubleValue();
        };
    }

    private static @Nullable Long calculate(char operator, long left, long right) {
        if (right == 0 && (operator == '/' || operator == '%')) {
            return null;
        }
        return switch (operator) {
            case '+' -> left + right;
            case '-' -> left - right;
            case '*' -> left * right;
            case '/' -> left / right;
            default -> left % right;
        };
    }

    static @Nullable Boolean truth(@Nullable Object value) {
        if (value instanceof Property.Untyped untyped
                && (untyped.text().equalsIgnoreCase("true") || untyped.text().equalsIgnoreCase("false"))) {
            return Boolean.valueOf(untyped.text());
        }
        return value instanceof Boolean flag ? flag : null;
    }

    static @Nullable String string(@Nullable Object value) {
        return coerce(value, null, true) instanceof String text ? text : null;
    }

    private static @Nullable Number number(@Nullable Object value) {
        if (value instanceof Property.Untyped untyped) {
            String text = untyped.text().strip();
            if (INTEGER.matcher(text).matches()) {
                return Long.valueOf(text);
            }
            return DECIMAL.matcher(text).matches() ? Double.valueOf(text) : null;
        }
        return value instanceof Number number ? number : null;
    }

    private static boolean isExact(Number number) {
        return number instanceof Long || number instanceof Integer || number instanceof Short || number instanceof Byte;
    }
}
