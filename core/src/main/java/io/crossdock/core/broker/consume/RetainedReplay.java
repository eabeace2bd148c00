package io.crossdock.core.broker.consume;

import io.crossdock.api.Loop;
import io.crossdock.api.Message;
import io.crossdock.api.Subscription;
import io.crossdock.api.Topic;
import io.crossdock.api.TopicFilter;
import io.crossdock.core.broker.security.Action;
import io.crossdock.core.broker.security.Permissions;
import io.crossdock.core.broker.session.Background;
import io.crossdock.core.broker.session.ClientSession;
import io.crossdock.core.broker.session.Peers;
import io.crossdock.core.engine.catalog.Catalog;
import io.crossdock.core.engine.catalog.Layout;
import io.crossdock.core.engine.catalog.Owner;
import io.crossdock.core.engine.loop.Calls;
import io.crossdock.core.engine.memory.BoundedRead;
import io.crossdock.core.engine.memory.OutputShare;
import io.crossdock.core.engine.retained.RetainedPage;
import io.crossdock.core.engine.selector.Selector;
import io.crossdock.core.engine.shard.ShardHandle;
import io.crossdock.core.engine.shard.StoreCommand;
import io.crossdock.core.engine.transaction.Shards;
import io.vertx.core.Future;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Objects;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.function.IntFunction;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Reads the retained messages that a subscription matches, a page at a time from each shard. Those that a share shows
 * are read where they are, so they come and go with the share. */
public record RetainedReplay(
        Catalog catalog, Shards shards, Permissions permissions, Peers peers, Background background) {
    private static final long MAX_PAGE_BYTES = 4 << 20;
    private static final long PAGE_MEMORY_BYTES = 512 << 10;

    /** Replays into a queue, which goes on even if the subscriber's connection ends meanwhile. */
    Future<Void> run(
            Loop loop,
            Subscription subscription,
            List<Owner> receivers,
            Function<List<Message>, Future<Boolean>> taker) {
        return run(loop, background.memory(loop), subscription, receivers, taker);
    }

    /** Hands each page to the taker, which answers whether to go on. It leaves out what is denied to any of the receivers. */
    Future<Void> run(
            Loop loop,
            OutputShare memory,
            Subscription subscription,
            List<Owner> receivers,
            Function<List<Message>, Future<Boolean>> taker) {
        Selector selector = Selector.parseStored(subscription.selector());
        List<Owner> wide = receivers.stream()
                .filter(receiver -> subscription.filter().hasWildcards()
                        && !permissions.of(receiver).covers(subscription.filter()))
                .toList();
        Predicate<Message> wanted = message -> message.address() instanceof Topic topic
                && permissions.isReplayable(topic)
                && (!catalog.shares().any() || subscription.filter().matches(topic))
                && receivers.stream().noneMatch(receiver -> permissions.withholds(receiver, topic))
                && wide.stream().allMatch(receiver -> permissions.mayReceive(receiver, topic))
                && (selector == null || selector.matches(message, 0));
        Function<RetainedSource, Future<?>> replay = source -> readAll(
                loop,
                memory,
                source.namespace().id(),
                source.filter(),
                "",
                page -> taker.apply(page.messages().stream()
                        .flatMap(message -> Stream.ofNullable(source.shown(message, permissions::isReplayable)))
                        .filter(wanted)
                        .toList()));
        return peers.subscribed(loop)
                .compose(everywhere -> Calls.forEach(RetainedSource.all(catalog, subscription.filter()), replay));
    }

    /** Pages through every shard, each until it ends or the taker answers false. */
    private Future<Void> readAll(
            Loop loop,
            OutputShare memory,
            long namespace,
            TopicFilter filter,
            String afterTopic,
            Function<RetainedPage, Future<Boolean>> taker) {
        Layout layout = shards.placement().layout();
        BitSet slots = new BitSet();
        if (filter.hasWildcards()) {
            slots.set(0, layout.slots().length);
        } else {
            slots.set(layout.slotOf(
                    namespace,
                    filter.levels().stream().map(TopicFilter.Level::text).collect(Collectors.joining("/"))));
        }
        return readSlots(
                loop,
                memory,
                slots,
                afterTopic,
                (some, after, memoryBytes) ->
                        new StoreCommand.ReadRetained(filter, after, memoryBytes, namespace, some.toLongArray()),
                taker);
    }

    private interface Question {
        StoreCommand.ReadRetained of(BitSet slots, String afterTopic, int memoryBytes);
    }

    /** Slots that move meanwhile go on at their new shard from the same topic, so none is missed or read twice. */
    private Future<Void> readSlots(
            Loop loop,
            OutputShare memory,
            BitSet slots,
            String afterTopic,
            Question question,
            Function<RetainedPage, Future<Boolean>> taker) {
        return Calls.forEach(shards.placement().layout().split(slots).entrySet(), part -> {
            String[] after = {afterTopic};
            List<Rest> left = new ArrayList<>();
            BitSet own = part.getValue();
            ShardHandle shard = shards.get(part.getKey());
            return Calls.repeat(() -> read(
                            memory, memoryBytes -> shard.ask(loop, question.of(own, after[0], memoryBytes)), page -> {
                                BitSet missed = BitSet.valueOf(page.missedSlots());
                                own.andNot(missed);
                                String from = after[0];
                                after[0] = Objects.requireNonNullElse(page.lastTopic(), "");
                                if (!missed.isEmpty()) {
                                    left.add(new Rest(missed, from));
                                }
                                return taker.apply(page)
                                        .map(more -> more && page.lastTopic() != null && !own.isEmpty());
                            }))
                    .compose(done -> Calls.forEach(
                            left, rest -> readSlots(loop, memory, rest.slots(), rest.afterTopic(), question, taker)));
        });
    }

    private record Rest(BitSet slots, String afterTopic) {}

    /** The page's memory is held until the taker has done. */
    private static Future<Boolean> read(
            OutputShare memory, IntFunction<Future<RetainedPage>> ask, Function<RetainedPage, Future<Boolean>> taker) {
        return BoundedRead.run(memory, PAGE_MEMORY_BYTES, ask).compose(read -> {
            List<Message> messages = read.value().messages();
            read.memory()
                    .shrinkTo(messages.stream().mapToLong(Message::sizeBytes).sum());
            return Calls.attempt(() -> taker.apply(read.value()))
                    .andThen(taken -> read.memory().release());
        });
    }

    /** The first messages after a topic, in order of topic. It stops at about 4 MiB, and is empty only at the end. */
    public Future<List<Message>> first(ClientSession session, TopicFilter filter, String afterTopic, int limit) {
        NavigableMap<String, Message> found = new TreeMap<>();
        long[] sizeBytes = {0};
        // No topic at or past one that was dropped to make room may be shown, or the next page would skip that one.
        String[] cutAt = {""};
        Future<Void> read =
                readAll(session.loop(), session.account().output(), catalog.id(), filter, afterTopic, page -> {
                    long beforeBytes = sizeBytes[0];
                    for (Message message : page.messages()) {
                        String topic = message.address().name();
                        if (permissions.isReplayable((Topic) message.address())
                                && !session.rights().roleDenies(Action.RECEIVE, message.address())
                                && (cutAt[0].isEmpty() || topic.compareTo(cutAt[0]) < 0)) {
                            found.put(topic, message);
                            sizeBytes[0] += message.sizeBytes();
                        }
                        while (found.size() > limit || (found.size() > 1 && sizeBytes[0] > MAX_PAGE_BYTES)) {
                            Map.Entry<String, Message> last = found.pollLastEntry();
                            cutAt[0] = last.getKey();
                            sizeBytes[0] -= last.getValue().sizeBytes();
                        }
                    }
                    session.reads().gather(sizeBytes[0] - beforeBytes);
                    String lastTopic = Objects.requireNonNullElse(page.lastTopic(), "");
                    return Future.succeededFuture(cutAt[0].isEmpty() || lastTopic.compareTo(cutAt[0]) < 0);
                });
        return read.map(done -> List.copyOf(found.values()));
    }
}
