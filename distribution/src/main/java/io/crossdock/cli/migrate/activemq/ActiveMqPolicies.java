package io.crossdock.cli.migrate.activemq;

import io.crossdock.api.QueueSettings;
import io.crossdock.api.Setting;
import io.crossdock.api.Settings;
import io.crossdock.api.Text;
import io.crossdock.api.kit.ActiveMqNames;
import io.crossdock.cli.migrate.plan.Plan;
import io.crossdock.cli.shell.Failure;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Turns the destination policies of queues, and the redelivery plug-in, into defaults by pattern. */
final class ActiveMqPolicies {
    /** These tune ActiveMQ's own store and dispatch, and a client sees nothing of them. */
    private static final Pattern TUNING = Pattern.compile(
            "queue|topic|max\\w*PageSize|useCache|optimizedDispatch|lazyDispatch|enableAudit|max\\w*Audit\\w*|\\w*Prefetch|cursorMemoryHighWaterMark|expireMessagesPeriod"
                    + "|reduceMemoryFootprint|optimizeMessageStoreInFlightLimit|prioritizedMessages|allConsumersExclusiveByDefault|pending\\w*Policy|deadLetterStrategy");

    private static final Map<String, String> INSTEAD = Map.of(
            "memoryLimit", "messages wait on disk; maxBytes limits a queue",
            "producerFlowControl", "producers wait when a queue has its share of the disk",
            "pendingMessageLimitStrategy", "a slow subscriber is bound by limits.liveBuffer",
            "gcInactiveDestinations", "an idle queue stays; expiresAfter would delete it with its messages",
            "subscriptionRecoveryPolicy", "a log keeps past messages");

    private final Plan plan;
    private final QueueNames queues;
    private final Map<String, Settings> defaults = new TreeMap<>();

    ActiveMqPolicies(Plan plan, QueueNames queues) {
        this.plan = plan;
        this.queues = queues;
    }

    void read(Element broker) {
        broker.all("policyEntry").forEach(this::policy);
        broker.all("redeliveryPlugin")
                .flatMap(plugin -> plugin.all("redeliveryPolicy"))
                .forEach(this::redelivery);
        defaults.forEach((pattern, settings) -> plan.define("queueDefaults", pattern, settings.values()));
        if (defaults.size() > 1) {
            plan.differs(
                    "where several policies match a queue, their settings add up and the longer pattern wins; ActiveMQ takes only one");
        }
    }

    /** An entry that names no destination is the default one. */
    private static List<String> queuesOf(Element entry) {
        return entry.get("queue").isEmpty()
                        && entry.get("topic").isEmpty()
                        && !entry.attributes().containsKey("tempQueue")
                        && !entry.attributes().containsKey("tempTopic")
                ? List.of(">")
                : entry.list("queue");
    }

    private <T> void set(Element entry, Setting<T> setting, T value) {
        queuesOf(entry)
                .forEach(queue -> queues.patterns(entry, queue).forEach(pattern -> set(pattern, setting, value)));
    }

    private <T> void set(String pattern, Setting<T> setting, T value) {
        defaults.merge(pattern, Settings.NONE.with(setting, value), (old, added) -> added.over(old));
    }

    private void policy(Element entry) {
        if (entry.get("allConsumersExclusiveByDefault").equals("true")) {
            set(entry, QueueSettings.SINGLE_ACTIVE_CONSUMER, true);
        }
        entry.all("deadLetterStrategy")
                .flatMap(holder -> holder.children().stream())
                .forEach(strategy -> deadLetters(entry, strategy));
        Stream.concat(
                        entry.attributes().keySet().stream(),
                        entry.children().stream().map(Element::name))
                .filter(name -> !TUNING.matcher(name).matches())
                .forEach(name -> plan.differs(entry.place() + ": " + name + " has no effect here"
                        + (INSTEAD.containsKey(name) ? ": " + INSTEAD.get(name) : "")));
    }

    private void deadLetters(Element entry, Element strategy) {
        if (queuesOf(entry).isEmpty()) {
            plan.differs(strategy.place() + ": the dead letters of subscriptions go to dead-letters");
            return;
        }
        if (strategy.get("processExpired").equals("false")) {
            set(entry, QueueSettings.DEAD_LETTER_EXPIRED, false);
        }
        if (!strategy.get("expiration").isEmpty()) {
            plan.differs(strategy.place() + ": dead letters do not expire, unless their queue has a messageTtl");
        }
        switch (strategy.name()) {
            case "discarding" -> set(entry, QueueSettings.DEAD_LETTER_QUEUE, "");
            case "sharedDeadLetterStrategy" ->
                strategy.all("queue")
                        .forEach(queue -> set(
                                entry, QueueSettings.DEAD_LETTER_QUEUE, QueueNames.local(queue.get("physicalName"))));
            case "individualDeadLetterStrategy" -> {
                String prefix = strategy.attributes().getOrDefault("queuePrefix", "ActiveMQ.DLQ.Queue.");
                String suffix = strategy.get("queueSuffix");
                queuesOf(entry).stream()
                        .flatMap(queues::matching)
                        .filter(queue -> !queue.equals(ActiveMqNames.DEAD_LETTERS)
                                && !(queue.startsWith(prefix) && queue.endsWith(suffix)))
                        .forEach(queue -> set(queue, QueueSettings.DEAD_LETTER_QUEUE, prefix + queue + suffix));
                plan.differs(strategy.place()
                        + ": the queues of today keep a dead-letter queue each, and later ones use dead-letters");
            }
            default ->
                plan.cannotCome(
                        strategy.place() + ": the strategy " + Text.quote(strategy.name()) + " has no equal here");
        }
    }

    private void redelivery(Element policy) {
        long retries = number(policy, "maximumRedeliveries", 6);
        Duration delay =
                Duration.ofMillis(number(policy, "initialRedeliveryDelay", number(policy, "redeliveryDelay", 1_000)));
        long longest = number(policy, "maximumRedeliveryDelay", -1);
        set(policy, QueueSettings.MAX_DELIVERIES, (int) Math.max(0, retries + 1));
        set(policy, QueueSettings.RETRY_DELAY, delay);
        if (!policy.get("useExponentialBackOff").equals("true") || longest > 0) {
            set(policy, QueueSettings.MAX_RETRY_DELAY, longest > 0 ? Duration.ofMillis(longest) : delay);
        }
        plan.differs(
                "redeliveryPlugin: a queue counts and delays each failed delivery, and a back-off doubles; what a client gives up on is a dead letter at once");
    }

    private static long number(Element element, String attribute, long usual) {
        String text = element.get(attribute);
        if (!text.matches("(-1|\\d{1,9})?")) {
            throw Failure.usage(
                    element.place() + ": " + attribute + " must be a whole number, and is " + Text.quote(text));
        }
        return text.isEmpty() ? usual : Long.parseLong(text);
    }
}
