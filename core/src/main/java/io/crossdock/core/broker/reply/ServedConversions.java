package io.crossdock.core.broker.reply;

import io.crossdock.api.Conversions;
import io.crossdock.api.Field;
import io.crossdock.api.Mapping;
import io.crossdock.api.Message;
import io.crossdock.api.Refusal;
import io.crossdock.core.engine.codec.RecordFields;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.concurrent.atomic.LongAdder;
import java.util.function.Function;
import java.util.function.UnaryOperator;

/** The mappings that the adapters serve, and the counters of what they drop. */
public final class ServedConversions implements Conversions {
    private record Drop(String from, String to, Field field) {}

    private final Map<String, Mapping> mappings;
    private final Map<Drop, LongAdder> drops;
    private final Function<Drop, LongAdder> newCounter;
    private final UnaryOperator<Message> asPublished;

    /** The function adds what publishing would add: a reply token, and a forced kind. */
    public ServedConversions(Function<String, LongAdder> counters, UnaryOperator<Message> asPublished) {
        this.newCounter = drop -> counters.apply("conversion.dropped." + drop.from() + "." + drop.to() + "."
                + drop.field().word());
        this.asPublished = asPublished;
        mappings = new ConcurrentSkipListMap<>();
        drops = new ConcurrentHashMap<>();
        serve(RecordFields.MAPPING);
    }

    /** The same mappings and counters, for another namespace. */
    public ServedConversions(ServedConversions shared, UnaryOperator<Message> asPublished) {
        this.asPublished = asPublished;
        mappings = shared.mappings;
        drops = shared.drops;
        newCounter = shared.newCounter;
    }

    @Override
    public void serve(Mapping mapping) {
        mappings.put(mapping.protocol(), mapping);
    }

    @Override
    public List<View> explain(Message message) {
        Message published = asPublished.apply(message);
        return mappings.values().stream()
                .map(mapping -> view(mapping, published))
                .toList();
    }

    private static View view(Mapping mapping, Message message) {
        try {
            return new View(mapping.protocol(), mapping.show().apply(message), mapping.dropped(message), null);
        } catch (Refusal refusal) {
            return new View(mapping.protocol(), Map.of(), List.of(), refusal.detail());
        }
    }

    @Override
    public void count(String from, String to, List<Field> dropped) {
        for (int i = 0; i < dropped.size(); i++) {
            drops.computeIfAbsent(new Drop(from, to, dropped.get(i)), newCounter)
                    .increment();
        }
    }
}
