package io.crossdock.core.session;

import io.crossdock.api.Loop;
import io.crossdock.api.Message;
import io.crossdock.api.Subscription;
import io.crossdock.api.Topic;
import io.crossdock.api.TopicFilter;
import io.crossdock.core.loop.Calls;
import io.crossdock.core.selector.Selector;
import io.crossdock.core.shard.StoreCommand;
import io.vertx.core.Future;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Objects;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.function.Predicate;

/** Reads the retained messages that a subscription matches, a page at a time from each shard. */
final class RetainedReplay {
    private static final long MAX_PAGE_BYTES = 4 << 20;

    private RetainedReplay() {}

    /** The taker answers whether to go on. */
    static Future<Void> run(
            Node node, Loop loop, Subscription subscription, Function<List<Message>, Future<Boolean>> taker) {
        Selector selector = Selector.parseStored(subscription.selector());
        Predicate<Message> wanted = message -> message.address() instanceof Topic topic
                && node.permissions.isReplayable(topic)
                && (selector == null || selector.matches(message, 0));
        return node.peers
                .subscribed(loop)
                .compose(everywhere -> Calls.all(node.shards().stream()
                        .map(shard -> {
                            String[] after = {""};
                            return Calls.repeat(() -> shard.ask(
                                            loop, new StoreCommand.ReadRetained(subscription.filter(), after[0]))
                                    .compose(page -> {
                                        String last = page.lastTopic();
                                        after[0] = last == null ? "" : last;
                                        return taker.apply(page.messages().stream()
                                                        .filter(wanted)
                                                        .toList())
                                                .map(more -> more && last != null);
                                    }));
                        })
                        .toList()))
                .mapEmpty();
    }

    /** The first messages after a topic, in order of topic. It stops at about 4 MiB, and is empty only at the end. */
    static Future<List<Message>> first(Node node, Loop loop, TopicFilter filter, String afterTopic, int limit) {
        NavigableMap<String, Message> found = new TreeMap<>();
        long[] sizeBytes = {0};
        // Nothing at or past a topic that had to make room may be shown, or the next page would skip it.
        String[] cutAt = {""};
        return Calls.all(node.shards().stream()
                        .map(shard -> {
                            String[] after = {afterTopic};
                            return Calls.repeat(() -> shard.ask(loop, new StoreCommand.ReadRetained(filter, after[0]))
                                    .map(page -> {
                                        for (Message message : page.messages()) {
                                            String topic = message.address().name();
                                            if (node.permissions.isReplayable((Topic) message.address())
                                                    && (cutAt[0].isEmpty() || topic.compareTo(cutAt[0]) < 0)) {
                                                found.put(topic, message);
                                                sizeBytes[0] += message.sizeBytes();
                                            }
                                            while (found.size() > limit
                                                    || (found.size() > 1 && sizeBytes[0] > MAX_PAGE_BYTES)) {
                                                Map.Entry<String, Message> last = found.pollLastEntry();
                                                cutAt[0] = last.getKey();
                                                sizeBytes[0] -= last.getValue().sizeBytes();
                                            }
                                        }
                                        after[0] = Objects.requireNonNullElse(page.lastTopic(), "");
                                        return !after[0].isEmpty()
                                                && (cutAt[0].isEmpty() || after[0].compareTo(cutAt[0]) < 0);
                                    }));
                        })
                        .toList())
                .map(done -> List.copyOf(found.values()));
    }
}
