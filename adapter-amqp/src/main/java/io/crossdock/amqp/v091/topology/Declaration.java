package io.crossdock.amqp.v091.topology;

import io.crossdock.amqp.v091.codec.FieldTable;
import io.crossdock.amqp.v091.codec.Method;
import io.crossdock.amqp.v091.codec.ReplyCode;
import io.crossdock.api.Text;
import io.crossdock.api.Values;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * How a client declared a queue or an exchange. Core keeps it as the attribute: a letter for each flag, a colon, and the
 * arguments in Base64, exactly as they were sent.
 */
public record Declaration(boolean durable, boolean autoDelete, byte[] argumentBytes) {
    private static final Pattern ATTRIBUTE = Pattern.compile("amqp(D?)(A?):(.*)");

    public static Declaration of(Method declare) {
        return new Declaration(declare.flag("durable"), declare.flag("autoDelete"), declare.bytes("arguments"));
    }

    /** Null if no AMQP 0-9-1 client declared it. */
    public static @Nullable Declaration parse(String attribute) {
        Matcher parts = ATTRIBUTE.matcher(attribute);
        return parts.matches()
                ? new Declaration(
                        !parts.group(1).isEmpty(),
                        !parts.group(2).isEmpty(),
                        Base64.getDecoder().decode(parts.group(3)))
                : null;
    }

    public static boolean isTransient(String attribute) {
        Declaration declared = parse(attribute);
        return declared != null && !declared.durable();
    }

    public String attribute() {
        return "amqp" + (durable ? "D" : "") + (autoDelete ? "A" : "") + ":"
                + Base64.getEncoder().encodeToString(argumentBytes);
    }

    public Map<String, @Nullable Object> arguments() {
        return FieldTable.decode(argumentBytes);
    }

    /** Compares the flags, and the arguments that mean something. */
    public void requireEquivalent(Declaration current, List<String> names, String what) {
        requireSame("durable", durable, current.durable, what);
        requireSame("auto_delete", autoDelete, current.autoDelete, what);
        Map<String, @Nullable Object> received = arguments();
        Map<String, @Nullable Object> known = current.arguments();
        names.forEach(name -> requireSame(name, received.get(name), known.get(name), what));
    }

    /** Integers of different widths are equal. */
    public static void requireSame(String name, @Nullable Object received, @Nullable Object current, String what) {
        Long number = FieldTable.integer(received);
        if (number != null ? !number.equals(FieldTable.integer(current)) : !Objects.deepEquals(received, current)) {
            throw ReplyCode.PRECONDITION_FAILED.error("inequivalent arg '" + name + "' for " + what + ": received "
                    + show(received) + " but current is " + show(current));
        }
    }

    private static String show(@Nullable Object value) {
        return value == null ? "none" : Text.quote(Values.text(value));
    }
}
