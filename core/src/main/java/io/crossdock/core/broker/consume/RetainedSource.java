package io.crossdock.core.broker.consume;

import static java.util.Objects.requireNonNull;

import io.crossdock.api.Message;
import io.crossdock.api.Topic;
import io.crossdock.api.TopicFilter;
import io.crossdock.core.engine.catalog.Catalog;
import io.crossdock.core.engine.catalog.Share;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A namespace whose retained messages a subscriber gets: its own, or one that shows it topics.
 *
 * @param filter it matches at least the topics there that the subscriber would get
 * @param way the shares that lead from there to the subscriber
 */
record RetainedSource(Catalog namespace, TopicFilter filter, List<Share> way) {
    /** It goes by each share at most once, and through no namespace twice, as a message does. */
    static List<RetainedSource> all(Catalog own, TopicFilter filter) {
        List<RetainedSource> sources = new ArrayList<>(List.of(new RetainedSource(own, filter, List.of())));
        Set<Share> used = new HashSet<>();
        for (int i = 0; i < sources.size(); i++) {
            RetainedSource next = sources.get(i);
            for (Share share : next.namespace.shares().incoming()) {
                TopicFilter there =
                        share.topics == null ? null : share.topics.reversed().map(next.filter);
                if (there != null && next.way.stream().noneMatch(later -> later.to == share.from) && used.add(share)) {
                    sources.add(new RetainedSource(
                            share.from,
                            there,
                            Stream.concat(Stream.of(share), next.way.stream()).toList()));
                }
            }
        }
        return sources;
    }

    /** The message as the subscriber's namespace knows it. Null unless each share shows it, under names that pass the test. */
    @Nullable
    Message shown(Message message, Predicate<Topic> receivable) {
        Topic topic = (Topic) message.address();
        for (Share share : way) {
            topic = receivable.test(topic) ? requireNonNull(share.topics).map(topic) : null;
            if (topic == null) {
                return null;
            }
        }
        return way.isEmpty()
                ? message
                : message.toBuilder().address(topic).via(null).build().withTokenAsReplyAddress();
    }
}
