package io.crossdock.cli.migrate.activemq;

import io.crossdock.api.Address;
import io.crossdock.api.Setting;
import io.crossdock.api.Text;
import io.crossdock.api.Topic;
import io.crossdock.api.TypedNames;
import io.crossdock.api.kit.ActiveMqNames;
import io.crossdock.api.kit.JmsNames;
import io.crossdock.cli.migrate.plan.Backlog;
import io.crossdock.cli.migrate.plan.BridgeTransfer;
import io.crossdock.cli.migrate.plan.Plan;
import io.crossdock.cli.migrate.plan.RunningSource;
import io.crossdock.cli.shell.Failure;
import io.crossdock.core.broker.server.Broker;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Reads an activemq.xml with the files beside it, and the running broker's queues. */
public final class ActiveMqSource {
    /** The plug-ins that are carried, or that only write to the log. */
    private static final Set<String> PLUGINS = Set.of(
            "simpleAuthenticationPlugin",
            "jaasAuthenticationPlugin",
            "authorizationPlugin",
            "redeliveryPlugin",
            "loggingBrokerPlugin");

    private static final Map<String, String> OMITTED = Map.of(
            "networkConnector", "there is no network of brokers; run a cluster, or define bridges",
            "compositeQueue", "a queue does not forward; send to a topic that the queues subscribe to",
            "mirroredQueue", "a queue is not mirrored on a topic",
            "jmsBridgeConnectors", "define these as bridges",
            "import", "an imported file is not read");

    private final Plan plan;
    private final @Nullable RunningSource running;

    /** By queue, the topics that fill it. */
    private final Map<String, List<Object>> queues = new TreeMap<>();

    public ActiveMqSource(Plan plan, @Nullable RunningSource running) {
        this.plan = plan;
        this.running = running;
    }

    public void read(@Nullable Path file, List<String> named) {
        if (file == null && running == null) {
            throw Failure.usage("give its activemq.xml, or the running broker in --from");
        }
        Element document = file == null ? null : Element.read(file);
        named.forEach(this::queue);
        if (running != null) {
            Set<String> listed = new RunningActiveMq(running).queues();
            listed.forEach(this::queue);
            if (listed.isEmpty()) {
                plan.cannotCome(
                        "queues that are not in the file: its advisories tell of none, so name any with --queue");
            }
        }
        if (file != null && document != null) {
            read(file, document);
        } else {
            plan.cannotCome("users and policies: only with its activemq.xml");
        }
        queues.forEach(this::define);
        plan.differs(
                "queues honour priorities, and dead-letter a message after 10 failed deliveries unless a policy says otherwise");
        plan.cannotCome(
                "durable subscriptions, scheduled messages and prepared transactions: let them drain there, and start the subscribers here before the producers");
        if (running == null) {
            plan.cannotCome("messages: only with --from");
        } else {
            planBacklogs(running);
        }
    }

    private List<Object> queue(String name) {
        return queues.computeIfAbsent(name, unused -> new ArrayList<>());
    }

    private void read(Path file, Element document) {
        Element broker = document.all("broker")
                .findFirst()
                .orElseThrow(() -> Failure.usage(file + ": it has no element broker, so it is no activemq.xml"));
        broker.all("destinations")
                .flatMap(all -> all.all("queue"))
                .forEach(queue -> queue.list("physicalName").forEach(name -> {
                    if (name.contains("${")) {
                        plan.cannotCome(queue.place() + ": the name " + Text.quote(name)
                                + " has a placeholder; give the queue with --queue");
                    } else {
                        queue(name.replaceFirst("\\?.*", ""));
                    }
                }));
        broker.all("compositeTopic").forEach(this::compositeTopic);
        broker.all("virtualTopic").forEach(this::virtualTopic);
        QueueNames names = new QueueNames(plan, queues.keySet());
        new ActiveMqPolicies(plan, names).read(broker);
        new ActiveMqUsers(plan, file, names).read(broker);
        broker.all("transportConnector").forEach(this::listener);
        broker.all("plugins")
                .flatMap(all -> all.children().stream())
                .filter(plugin -> !PLUGINS.contains(plugin.name()))
                .forEach(plugin -> plan.cannotCome(plugin.place() + ": the plug-in "
                        + Text.quote(plugin.attributes().getOrDefault("class", plugin.name())) + " has no equal here"));
        new TreeMap<>(OMITTED)
                .forEach((name, why) -> document.all(name)
                        .filter(element -> !element.get("resource").contains("jetty"))
                        .forEach(element -> plan.cannotCome(element.place() + ": " + why)));
        if (broker.get("schedulerSupport").equals("true")) {
            plan.differs("schedulerSupport: schedules work here, but those that ActiveMQ holds are not moved");
        }
    }

    private void compositeTopic(Element topic) {
        String filter = TypedNames.spell(ActiveMqNames.filter(topic.get("name")));
        for (Element target : topic.all("forwardTo")
                .flatMap(holder -> holder.children().stream())
                .toList()) {
            if (target.name().equals("queue")) {
                queue(target.get("physicalName")).add(filter);
            } else if (!target.get("queue").isEmpty()) {
                queue(target.get("queue")).add(Map.of("filter", filter, "selector", target.get("selector")));
            } else {
                plan.cannotCome(target.place() + ": a topic does not forward to another topic");
            }
        }
        if (!topic.get("forwardOnly").equals("false")) {
            plan.differs(topic.place() + ": subscribers of " + Text.quote(topic.get("name")) + " get its messages too");
        }
    }

    /** The usual names need nothing. Under others, the queues of today are subscribed. */
    private void virtualTopic(Element topic) {
        String name = topic.attributes().getOrDefault("name", ">");
        String prefix = topic.attributes().getOrDefault("prefix", "Consumer.*.");
        if (topic.get("selectorAware").equals("true")) {
            plan.differs(topic.place() + ": a consumer's queue takes every message, whatever its selector");
        }
        if (name.startsWith("VirtualTopic.") && prefix.equals("Consumer.*.")) {
            return;
        }
        Pattern consumer = Pattern.compile(
                Stream.of(prefix.split("\\*", -1)).map(Pattern::quote).collect(Collectors.joining("[^.]+")) + "(.+)");
        queues.forEach((queue, topics) -> {
            Matcher parts = consumer.matcher(queue);
            if (parts.matches()
                    && !ActiveMqNames.isVirtualTopicQueue(queue)
                    && ActiveMqNames.filter(name)
                            .matches(Topic.of(parts.group(1).replace('.', '/')))) {
                topics.add(TypedNames.spell(ActiveMqNames.filter(parts.group(1))));
            }
        });
        plan.differs(
                topic.place()
                        + ": today's queues of this virtual topic are subscribed; a later one must be, unless it is named Consumer.A.VirtualTopic.X");
    }

    private void listener(Element connector) {
        Matcher uri = Pattern.compile("([a-z]+)[\\w+]*://[^?]*?:(\\d+|\\$\\{[^?]*})([/?].*)?")
                .matcher(connector.get("uri"));
        String protocol = !uri.matches() ? "" : uri.group(1).replaceFirst("^(tcp|nio|ssl|auto)$", "openwire");
        boolean tls = connector.get("uri").matches("[\\w+]*ssl.*");
        Setting<?> port = Broker.settings().stream()
                .filter(setting -> setting.key().equals(protocol + (tls ? ".tlsPort" : ".port")))
                .findAny()
                .orElse(null);
        if (protocol.startsWith("ws")) {
            plan.differs(connector.place() + ": WebSockets are served on the HTTP port");
        } else if (port == null || protocol.startsWith("http")) {
            plan.cannotCome(connector.place() + ": the transport "
                    + Text.quote(connector.get("uri").replaceFirst("\\?.*", ""))
                    + " is not served");
        } else if (tls || !String.valueOf(port.defaultValue()).equals(uri.group(2))) {
            plan.differs(connector.place() + ": set " + port.key() + " to " + uri.group(2)
                    + (tls ? ", and tls.certificate and tls.key," : "") + " in the broker's configuration");
        }
        if (connector.get("uri").contains("needClientAuth=true")) {
            plan.differs(connector.place()
                    + ": for needClientAuth, set tls.clientCa, and tls.clientCertificates to required");
        }
    }

    private void define(String name, List<Object> topics) {
        if (name.matches(".*[*>].*")) {
            plan.cannotCome("the queue " + Text.quote(name) + ": its name is a pattern");
            return;
        }
        Map<String, Object> fields =
                new TreeMap<>(name.equals(ActiveMqNames.DEAD_LETTERS) ? Map.of() : JmsNames.QUEUE_SETTINGS.values());
        if (ActiveMqNames.isVirtualTopicQueue(name)) {
            topics.add(TypedNames.spell(ActiveMqNames.filter(name.split("\\.", 3)[2])));
        }
        fields.put("topics", topics);
        plan.define("queues", QueueNames.local(name), fields);
    }

    private void planBacklogs(RunningSource source) {
        Map<Backlog, String> backlogs = new LinkedHashMap<>();
        queues.keySet().stream()
                .filter(name -> plan.has(plan.target, "queues", QueueNames.local(name))
                        && TypedNames.isPlainQueue(name)
                        && !name.startsWith("$"))
                .forEach(name -> backlogs.put(
                        new Backlog(
                                plan.target,
                                new Address.Queue(QueueNames.local(name)),
                                source.bridge(source.url(), "queue://" + name)),
                        name));
        RunningActiveMq there = new RunningActiveMq(source);
        plan.transfer(
                "the messages of " + backlogs.size()
                        + " queues, which leave ActiveMQ once they are stored here; it counts each queue only up to 400",
                new BridgeTransfer(List.copyOf(backlogs.keySet()), () -> there.count(backlogs), Duration.ofSeconds(1)));
    }
}
