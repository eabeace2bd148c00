package io.crossdock.amqp.v10.codec;

import io.crossdock.api.Values;
import java.math.BigDecimal;
import java.time.Instant;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/** The fields of a message's header or properties section, by position. One of the wrong type is a refusal. */
public final class Fields {
    public static final int DURABLE = 0;
    public static final int PRIORITY = 1;
    public static final int TTL = 2;
    public static final int FIRST_ACQUIRER = 3;
    public static final int DELIVERY_COUNT = 4;

    public static final int MESSAGE_ID = 0;
    public static final int TO = 2;
    public static final int SUBJECT = 3;
    public static final int REPLY_TO = 4;
    public static final int CORRELATION_ID = 5;
    public static final int CONTENT_TYPE = 6;
    public static final int CONTENT_ENCODING = 7;
    public static final int ABSOLUTE_EXPIRY_TIME = 8;
    public static final int CREATION_TIME = 9;
    public static final int GROUP_ID = 10;
    public static final int GROUP_SEQUENCE = 11;

    static final int MOST = 13;
    static final Fields NONE = new Fields(new Object[0]);

    private final @Nullable Object[] values;

    Fields(@Nullable Object[] values) {
        this.values = values;
    }

    public boolean flag(int index) {
        return Boolean.TRUE.equals(get(index, Boolean.class));
    }

    public long number(int index, long absent) {
        Number value = get(index, Number.class);
        return value == null ? absent : value.longValue();
    }

    /** Zero if it is absent. */
    public long epochMillis(int index) {
        Instant value = get(index, Instant.class);
        return value == null ? 0 : value.toEpochMilli();
    }

    public @Nullable String text(int index) {
        return get(index, String.class);
    }

    /** A String, byte[], UUID or Long. A ulong keeps its bits, and a type that AMQP does not allow becomes text. */
    public @Nullable Object id(int index) {
        Object id = get(index, Object.class);
        if (id instanceof BigDecimal large) {
            return large.longValue();
        }
        return id == null || id instanceof byte[] || id instanceof UUID || id instanceof Long ? id : Values.text(id);
    }

    private <T> @Nullable T get(int index, Class<T> type) {
        Object value = index < values.length ? values[index] : null;
        if (value != null && !type.isInstance(value)) {
            throw TypeReader.malformed("field " + index + " of the header or the properties has the wrong type");
        }
        return type.cast(value);
    }
}
