package io.crossdock.core.engine.queue.store;

import static org.assertj.core.api.Assertions.assertThat;

import io.crossdock.api.BodyKind;
import io.crossdock.api.Content;
import io.crossdock.api.Message;
import io.crossdock.api.Topic;
import io.crossdock.core.engine.journal.Extent;
import java.util.List;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Function;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** A backlog that fits the cache, while other receivers convert its messages. */
class MessageStoreTest {
    private static final int BACKLOG = 80;
    private static final Function<Message, Object> CONVERTER = MessageStoreTest::convert;

    private final MessageStore store = new MessageStore(null, null, null, null, 1_000_000, null);
    private final List<Extent> records = IntStream.range(0, BACKLOG)
            .mapToObj(index -> new Extent(index, 10_000))
            .toList();

    /** Equal only to itself, so that a second conversion can be told from the first. */
    private static Object convert(Message message) {
        return new AtomicReference<>(message.address());
    }

    private Message cache(Extent record) {
        Message message =
                Message.to(Topic.of("a"), Content.of(BodyKind.TEXT, "hello")).build();
        store.cache(record, message);
        return message;
    }

    private long stillHeld(List<Object> conversions) {
        return IntStream.range(0, BACKLOG)
                .filter(index ->
                        store.cached(records.get(index)).converted(CONVERTER).equals(conversions.get(index)))
                .count();
    }

    @Test
    void keepsOnlyTheLatestConversionsOfLiveSubscribers() {
        List<Object> conversions = records.stream()
                .map(record -> cache(record).converted(CONVERTER))
                .toList();

        assertThat(stillHeld(conversions)).isBetween(1L, 13L);
    }

    @Test
    void keepsOnlyTheLatestConversionsOfAnotherQueue() {
        records.forEach(record -> store.cache(record, cache(record)));

        List<Object> conversions = records.stream()
                .map(record -> {
                    store.used(record);
                    return store.cached(record).converted(CONVERTER);
                })
                .toList();

        assertThat(stillHeld(conversions)).isBetween(1L, 13L);
    }
}
