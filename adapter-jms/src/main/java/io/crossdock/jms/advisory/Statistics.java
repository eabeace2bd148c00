package io.crossdock.jms.advisory;

import io.crossdock.api.BodyKind;
import io.crossdock.api.Content;
import io.crossdock.api.Futures;
import io.crossdock.api.Mapping;
import io.crossdock.api.QueueSpec;
import io.crossdock.api.QueueStatus;
import io.crossdock.api.Session;
import io.crossdock.api.Subscription;
import io.crossdock.api.Text;
import io.crossdock.api.Topic;
import io.crossdock.api.TopicFilter;
import io.crossdock.api.kit.ActiveMqNames;
import io.crossdock.api.kit.JmsNames;
import io.crossdock.jms.codec.JmsError;
import io.vertx.core.Future;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import java.util.function.ToLongFunction;
import java.util.stream.Stream;
import org.apache.activemq.command.ActiveMQDestination;
import org.jspecify.annotations.Nullable;

/** Answers the queries of ActiveMQ's statistics plug-in, with what the asker may see and only the figures that are kept here. */
public record Statistics(Session broker) {
    public static final String PREFIX = "ActiveMQ.Statistics.";
    private static final String JMS_SUBSCRIPTIONS = "$jms/";
    private static final int MAX_SUBSCRIPTIONS = 10_000;
    private static final String DESTINATION = PREFIX + "Destination";

    /** One map for each reply. ActiveMQ takes a destination's name with or without a dot before it. */
    public Future<List<Content>> answer(ActiveMQDestination asked, boolean endsWithEmpty) {
        String name = asked.getPhysicalName();
        Future<List<Map<String, @Nullable Object>>> maps;
        if (name.startsWith(DESTINATION) && name.length() > DESTINATION.length() + 1 && asked.isQueue()) {
            TopicFilter names =
                    ActiveMqNames.filter(name.substring(DESTINATION.length()).replaceFirst("^\\.", ""));
            maps = describe(queue -> queue.kind() == QueueSpec.Kind.ORDINARY
                            && names.matches(Topic.of(queue.name().replace('.', '/'))))
                    .map(all -> all.stream()
                            .map(status -> figures("queue://" + status.spec().name(), List.of(status)))
                            .toList());
        } else if (name.equals(PREFIX + "Subscription")) {
            maps = broker.queues()
                    .search("", JMS_SUBSCRIPTIONS, MAX_SUBSCRIPTIONS)
                    .compose(names -> describeEach(names.stream().filter(queue -> queue.startsWith(JMS_SUBSCRIPTIONS))))
                    .map(all -> all.stream()
                            .filter(status -> !status.spec().subscriptions().isEmpty())
                            .map(Statistics::subscription)
                            .toList());
        } else if (name.equals(PREFIX + "Broker")) {
            maps = describe(any -> true).map(all -> List.of(figures(null, all)));
        } else {
            throw JmsError.unsupported(
                    "the query " + Text.quote(name) + ", only those of queues, of subscriptions and of the broker");
        }
        return maps.map(all -> Stream.concat(all.stream(), endsWithEmpty ? Stream.of(Map.of()) : Stream.empty())
                .map(map -> Content.of(BodyKind.MAP, map))
                .toList());
    }

    private Future<List<QueueStatus>> describe(Predicate<QueueSpec> which) {
        return describeEach(broker.queues().list().stream().filter(which).map(QueueSpec::name));
    }

    /** It leaves out those that the user may not see, or that have gone. */
    private Future<List<QueueStatus>> describeEach(Stream<String> queues) {
        List<QueueStatus> found = new ArrayList<>();
        return Futures.inTurn(
                        queues.iterator(),
                        queue -> broker.queues().describe(queue).onSuccess(found::add))
                .map(found);
    }

    private static Map<String, @Nullable Object> figures(@Nullable String destination, List<QueueStatus> queues) {
        ToLongFunction<ToLongFunction<QueueStatus>> sum =
                figure -> queues.stream().mapToLong(figure).sum();
        long messages = sum.applyAsLong(QueueStatus::messages);
        long sizeBytes = sum.applyAsLong(QueueStatus::sizeBytes);
        return Mapping.fields(
                "brokerName",
                "crossdock",
                "destinationName",
                destination,
                "size",
                messages,
                "inflightCount",
                sum.applyAsLong(QueueStatus::inFlight),
                "expiredCount",
                sum.applyAsLong(QueueStatus::expired),
                "consumerCount",
                sum.applyAsLong(QueueStatus::consumers),
                "storeUsage",
                sizeBytes,
                "averageMessageSize",
                messages == 0 ? 0 : sizeBytes / messages);
    }

    private static Map<String, @Nullable Object> subscription(QueueStatus status) {
        Subscription first = status.spec().subscriptions().get(0);
        return Mapping.fields(
                "destinationName", JmsNames.spell(first.filter(), "."),
                "subscriptionName", status.spec().name(),
                "selector", first.selector(),
                "pendingQueueSize", status.ready() + status.delayed(),
                "dispatchedQueueSize", status.inFlight(),
                "consumerCount", (long) status.consumers());
    }
}
