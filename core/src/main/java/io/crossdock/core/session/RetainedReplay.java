package io.crossdock.core.session;

import io.crossdock.api.Loop;
import io.crossdock.api.Message;
import io.crossdock.api.Subscription;
import io.crossdock.api.Topic;
import io.crossdock.core.loop.Calls;
import io.crossdock.core.selector.Selector;
import io.crossdock.core.shard.StoreCommand;
import io.vertx.core.Future;
import java.util.List;
import java.util.function.Function;
import java.util.function.Predicate;

/** Reads the retained messages that a subscription matches, a page at a time from each shard. */
final class RetainedReplay {
    private RetainedReplay() {}

    /** The taker answers whether to go on. */
    static Future<Void> run(
            Node node, Loop loop, Subscription subscription, Function<List<Message>, Future<Boolean>> taker) {
        Selector selector = Selector.parseStored(subscription.selector());
        Predicate<Message> wanted = message -> message.address() instanceof Topic topic
                && node.permissions.isReceivable(topic)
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
}
