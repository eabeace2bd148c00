package io.crossdock.api;

import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Shows and counts what happens to messages between protocols. Any thread may call it. */
public interface Conversions {
    /**
     * A message as the receivers of one protocol would get it.
     *
     * @param fields all but the body, with values that {@link Values#json} can write
     * @param refusal why it could not be delivered at all, or null
     */
    record View(
            String protocol,
            Map<String, @Nullable Object> fields,
            List<Field> dropped,
            @Nullable String refusal) {}

    /** Call it in {@link Adapter#start}. */
    void serve(Mapping mapping);

    /** One view for each protocol, in order of name. It sends nothing and counts nothing. */
    List<View> explain(Message message);

    /** Counts, as {@code conversion.dropped.FROM.TO.FIELD}, what one delivery lost. */
    void count(String from, String to, List<Field> dropped);

    /** Counts what the mapping drops from a message that it has converted. */
    default void delivered(Mapping mapping, Message message) {
        count(message.origin(), mapping.protocol(), mapping.dropped(message));
    }
}
