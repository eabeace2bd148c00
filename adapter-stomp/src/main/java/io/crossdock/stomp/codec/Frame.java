package io.crossdock.stomp.codec;

import io.crossdock.api.Refusal;
import io.crossdock.api.Text;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** A frame from a client. Of a repeated header it has the first value, as the specification says. */
public record Frame(String command, Map<String, String> headers, byte[] body) {
    /** The first of these headers that it has. ActiveMQ and RabbitMQ often have a name each. */
    public @Nullable String header(String... names) {
        for (String name : names) {
            String value = headers.get(name);
            if (value != null) {
                return value;
            }
        }
        return null;
    }

    public String required(String... names) {
        String value = header(names);
        if (value == null) {
            throw Refusal.invalid(command + " needs the header " + names[0]);
        }
        return value;
    }

    public boolean flag(String... names) {
        return Boolean.parseBoolean(header(names));
    }

    public long number(long absent, String... names) {
        String value = header(names);
        try {
            return value == null ? absent : Long.parseLong(value.strip());
        } catch (NumberFormatException e) {
            throw Refusal.invalid("the header " + String.join(" or ", names) + " must be a whole number, not "
                    + Text.quote(String.valueOf(value)));
        }
    }
}
