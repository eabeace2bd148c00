package io.crossdock.core.broker.diagnostics;

import static java.util.Objects.requireNonNull;

import io.crossdock.api.Address;
import io.crossdock.api.ExchangeBinding;
import io.crossdock.api.ExchangeSpec;
import io.crossdock.api.Futures;
import io.crossdock.api.GeneratedName;
import io.crossdock.api.HomeTopic;
import io.crossdock.api.LogSettings;
import io.crossdock.api.Loop;
import io.crossdock.api.Message;
import io.crossdock.api.QueueSettings;
import io.crossdock.api.QueueSpec;
import io.crossdock.api.QueueStatus;
import io.crossdock.api.Refusal;
import io.crossdock.api.Subscription;
import io.crossdock.api.Text;
import io.crossdock.api.Topic;
import io.crossdock.api.TopicFilter;
import io.crossdock.api.Values;
import io.crossdock.api.admin.Explanation;
import io.crossdock.api.admin.Explanation.NearMiss;
import io.crossdock.api.admin.Explanation.Obstacle;
import io.crossdock.api.admin.Explanation.Target;
import io.crossdock.core.broker.consume.ResidentQueues;
import io.crossdock.core.broker.publish.OwnersGuard;
import io.crossdock.core.broker.publish.Room;
import io.crossdock.core.broker.publish.Routing;
import io.crossdock.core.broker.schema.Schemas;
import io.crossdock.core.broker.security.Permissions;
import io.crossdock.core.broker.security.Principal;
import io.crossdock.core.broker.session.Access;
import io.crossdock.core.broker.session.ClientSession;
import io.crossdock.core.engine.catalog.Catalog;
import io.crossdock.core.engine.catalog.LogDefinition;
import io.crossdock.core.engine.catalog.Owner;
import io.crossdock.core.engine.catalog.QueueDefinition;
import io.crossdock.core.engine.catalog.QueuePolicy;
import io.crossdock.core.engine.loop.Calls;
import io.crossdock.core.engine.routing.Guard;
import io.crossdock.core.engine.routing.Hop;
import io.crossdock.core.engine.routing.Route;
import io.crossdock.core.engine.shard.QueueCommand;
import io.crossdock.core.engine.transaction.Shards;
import io.crossdock.core.engine.transaction.Work;
import io.vertx.core.Future;
import io.vertx.core.Handler;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.LongFunction;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Takes one message through the checks, the router and the schemas, and stores and delivers nothing. The queues and logs
 * that would get it are those that the router names; subscriptions are read only to say why.
 */
final class DryRun {
    private final Catalog catalog;
    private final Routing routing;
    private final LongFunction<@Nullable Inspected> monitored;
    private final Permissions permissions;
    private final Schemas schemas;
    private final Room room;
    private final Shards shards;
    private final NodeQuery.Broadcast nodes;
    private final Loop loop;
    private final Message sent;
    private final Candidates found = new Candidates();
    private final List<String> notes = new ArrayList<>();
    private final List<Hop> hops = new ArrayList<>();
    private @Nullable String refusal;

    /** {@code monitored} gives another namespace, if whoever asks may look into it. */
    DryRun(Inspected namespace, LongFunction<@Nullable Inspected> monitored, Loop loop, Message sent) {
        catalog = namespace.catalog();
        routing = namespace.routing();
        permissions = namespace.permissions();
        schemas = namespace.schemas();
        room = namespace.room();
        shards = namespace.shards();
        nodes = namespace.nodes();
        this.monitored = monitored;
        this.loop = loop;
        this.sent = sent;
    }

    Future<Explanation> run(ClientSession sender) {
        Address address = sent.address();
        sender.limits().address(address);
        refusedBy(() -> sender.limits().message(sent));
        refusedBy(() -> sender.checkPublish(address));
        if (!(address instanceof Topic) && !catalog.exists(address)) {
            if (refusal == null && GeneratedName.matches(address.name())) {
                notes.add(address + " is a temporary queue, which takes it for as long as its connection has it.");
            } else if (refusal == null) {
                notes.add(address + " does not exist. The send would create it, and nothing reads it yet.");
            }
            return similarNames(address).map(done -> found.result(refusal, notes, null));
        }
        Route here = requireNonNull(routing.routeHere(loop, sent));
        Route route = refusal == null ? here.crossed(sent) : here;
        refusedBy(() -> sender.access().checkRoute(route));
        if (room.lacks(route)) {
            notes.add("The sender would wait, since " + room.refusal(route).detail() + ".");
        }
        if (Work.isRetained(sent)) {
            notes.add("It would also become the topic's retained message.");
        }
        String routedAs = route.named().isEmpty() ? null : route.named().get(0).toString();
        return follow(route.addressed(sent), route, true)
                .compose(done -> address instanceof Address.Log && catalog.loan(address) == null
                        ? followHome(catalog.requireLog(address.name()))
                        : route.isStored() || route.isLive() || !route.hops().isEmpty()
                                ? Future.succeededFuture()
                                : similarNames(address))
                .compose(done -> warn())
                .compose(done -> Calls.forEach(hops, this::followHop))
                .map(done -> found.result(refusal, notes, routedAs));
    }

    private void refusedBy(Runnable check) {
        try {
            check.run();
        } catch (Refusal refused) {
            refusal = refusal == null ? refused.detail() : refusal;
        }
    }

    private Future<Void> followHome(LogDefinition log) {
        Topic home = HomeTopic.of(log.name());
        if (found.targets.isEmpty() || !permissions.letsPublish(log)) {
            return Future.succeededFuture();
        }
        notes.add("The log would publish it on its home topic, " + home
                + (permissions.loginsRequired() && !HomeTopic.isOpen(log.spec())
                        ? ", for those who may read the log."
                        : "."));
        Message message = sent.toBuilder().address(home).build();
        Route route = routing.routes(loop)
                .route(sent.address(), message, null)
                .withLogs(other ->
                        other.id() != log.id() && other.spec().settings().get(LogSettings.CAPTURE_LOGS));
        return follow(message, route, false);
    }

    private Future<Void> follow(Message message, Route route, boolean fromSender) {
        return schemas.prejudge(loop, List.of(message), any -> route).compose(judged -> {
            Set<String> routed = new TreeSet<>(room.names().of(route));
            Set<String> kept = new TreeSet<>(routed);
            String fault = screen(message, route, fromSender, kept);
            Map<String, List<Subscription>> bound = bindingsAsSubscriptions();
            for (String place : routed) {
                String via = via(place, message, bound);
                if (kept.contains(place)) {
                    found.add(new Target(place, null, via, null));
                } else {
                    found.add(new NearMiss(place, null, via, Obstacle.SCHEMA, fault, null, 0));
                }
            }
            if (!(message.address() instanceof Topic topic)) {
                return Future.succeededFuture();
            }
            if (!permissions.isReceivable(topic)) {
                notes.add("Receiving from " + topic + " is denied to everyone by the broker's settings.");
                return Future.succeededFuture();
            }
            boolean stopped = schemas.stops(message) || (!fault.isEmpty() && fault.equals(refusal));
            Handler<QueueDefinition> ofQueue =
                    queue -> missed(new Address.Queue(queue.name()), queue.owner(), message, routed, bound);
            Handler<LogDefinition> ofLog =
                    log -> missed(new Address.Log(log.name()), log.owner(), message, routed, bound);
            return Sweep.over(loop, catalog.queues(), ofQueue)
                    .compose(done -> followResidents(message, topic, fromSender, stopped ? fault : null))
                    .compose(done -> Sweep.over(loop, fromSender ? catalog.logs() : List.of(), ofLog))
                    .compose(done -> nodes.askEveryNode(loop, new NodeQuery.Subscribers(fromSender ? message : sent)))
                    .onSuccess(answers -> answers.values().forEach(live -> addLive(live, stopped ? fault : null)))
                    .mapEmpty();
        });
    }

    /** The router knows only their shards, and there may be millions, so each shard names some. */
    private Future<?> followResidents(Message message, Topic topic, boolean fromSender, @Nullable String fault) {
        Guard owners = new OwnersGuard(permissions, catalog);
        Guard guard = fromSender
                ? owners
                : owners.forRecordsOf(catalog.requireLog(sent.address().name()));
        return new ResidentQueues(catalog, shards, loop)
                .sample(message, Candidates.MAX_TARGETS + 1)
                .compose(queues -> Sweep.over(loop, queues, queue -> {
                    String place = new Address.Queue(queue.name()).toString();
                    String via = Candidates.match(queue.spec().subscriptions(), message);
                    if (via == null) {
                        found.addNearest(place, null, queue.spec().subscriptions(), message);
                    } else if (!guard.passes(queue.owner(), topic)) {
                        found.add(new NearMiss(
                                place, null, via, Obstacle.PERMISSION, whoMayNot(queue.owner(), message), null, 0));
                    } else if (fault != null) {
                        found.add(new NearMiss(place, null, via, Obstacle.SCHEMA, fault, null, 0));
                    } else {
                        found.add(new Target(place, null, via, null));
                    }
                }));
    }

    /** Removes the places from which a schema keeps the message. Returns the schema's fault, or an empty text. */
    private String screen(Message message, Route route, boolean mayRefuse, Set<String> places) {
        try {
            Schemas.Screened screened = schemas.screen(message, route, mayRefuse, loop.nowMillis());
            hops.addAll(screened.route().hops());
            places.retainAll(new HashSet<>(room.names().of(screened.route())));
            screened.deadLetters().keySet().removeIf(queue -> room.names().of(queue.id()) == null);
            screened.deadLetters()
                    .keySet()
                    .forEach(queue -> found.add(new Target(
                            new Address.Queue(queue.name()).toString(), null, "a schema, as a dead letter", null)));
            return screened.deadLetters().values().stream()
                    .map(letter -> Values.text(letter.content().property("deadLetterDetail")))
                    .collect(Collectors.joining("; "));
        } catch (Refusal refused) {
            places.clear();
            refusal = refusal == null ? refused.detail() : refusal;
            return refused.detail();
        }
    }

    /** Of a namespace that the asker may not look into, only the share's own end is shown. */
    private Future<?> followHop(Hop hop) {
        Inspected there = monitored.apply(hop.namespace());
        String address = hop.message().address().toString();
        if (there == null) {
            if (hop.from() == catalog.id()) {
                found.add(new Target(address, null, hop.via() + ", in another namespace", null));
            }
            return Futures.done();
        }
        String way =
                hop.via() + ", in the namespace " + Text.quote(there.catalog().name());
        DryRun onward = new DryRun(there, monitored, loop, hop.message());
        return onward.follow(hop.message(), hop.route(), true)
                .compose(done -> onward.warn())
                .andThen(done -> {
                    if (onward.found.targets.isEmpty()) {
                        notes.add("It would be on " + address + " by " + way + ", and nothing there takes it.");
                    }
                    onward.found.targets.forEach(target -> found.add(new Target(
                            target.address(),
                            target.client(),
                            target.via() == null ? way : way + ", by " + target.via(),
                            target.warning())));
                });
    }

    private void addLive(Explanation live, @Nullable String fault) {
        if (fault == null) {
            found.addAll(live);
        } else {
            live.nearMisses().forEach(found::add);
            live.targets()
                    .forEach(target -> found.add(
                            new NearMiss(null, target.client(), target.via(), Obstacle.SCHEMA, fault, null, 0)));
        }
    }

    private @Nullable String via(String place, Message message, Map<String, List<Subscription>> bound) {
        if (place.equals(message.address().toString())) {
            return null;
        }
        String match = Candidates.match(subscriptions(Address.parse(place), bound), message);
        return match != null ? match : "an exchange's binding";
    }

    private void missed(
            Address address, Owner owner, Message message, Set<String> routed, Map<String, List<Subscription>> bound) {
        if (routed.contains(address.toString())) {
            return;
        }
        List<Subscription> subscriptions = subscriptions(address, bound);
        String via = Candidates.match(subscriptions, message);
        if (via == null) {
            found.addNearest(address.toString(), null, subscriptions, message);
        } else {
            found.add(new NearMiss(
                    address.toString(), null, via, Obstacle.PERMISSION, whoMayNot(owner, message), null, 0));
        }
    }

    private String whoMayNot(Owner owner, Message message) {
        String named = "its owner " + Text.quote(Principal.name(owner.user()));
        if (!permissions.mayReceive(owner, message.address())) {
            return named + " may not receive on this topic";
        }
        return sent.address() instanceof Address.Log log && !permissions.mayReceive(owner, log)
                ? named + " may not receive on " + log
                : "the user who bound it may not receive on this topic";
    }

    private List<Subscription> subscriptions(Address address, Map<String, List<Subscription>> bound) {
        List<Subscription> all = new ArrayList<>(bound.getOrDefault(address.toString(), List.of()));
        QueueDefinition queue = address instanceof Address.Queue ? catalog.queue(address.name()) : null;
        LogDefinition log = address instanceof Address.Log ? catalog.log(address.name()) : null;
        all.addAll(
                queue != null
                        ? queue.spec().subscriptions()
                        : log != null ? log.spec().subscriptions() : List.of());
        if (log != null && HomeTopic.captures(log.spec())) {
            all.add(Subscription.of(TopicFilter.exactly(HomeTopic.of(log.name()))));
        }
        return all;
    }

    /** The bindings of topic exchanges that are mounted on the tree, by destination. */
    private Map<String, List<Subscription>> bindingsAsSubscriptions() {
        Map<String, List<Subscription>> byDestination = new HashMap<>();
        for (ExchangeBinding binding : catalog.exchanges().allBindings()) {
            ExchangeSpec exchange = catalog.exchanges().find(binding.source());
            String mount =
                    exchange == null || exchange.matching() != ExchangeSpec.Matching.TOPIC ? null : exchange.mount();
            if (mount != null && !binding.key().isEmpty()) {
                byDestination
                        .computeIfAbsent(binding.destination().toString(), unused -> new ArrayList<>())
                        .add(Subscription.of(Access.filterOf(mount, binding.key())));
            }
        }
        return byDestination;
    }

    /** Queues and logs whose name is nearly the one that was given, or is the same under another scheme. */
    private Future<Void> similarNames(Address given) {
        List<Address> all = Stream.<Address>concat(
                        catalog.queues().stream()
                                .filter(queue -> queue.spec().kind() == QueueSpec.Kind.ORDINARY)
                                .map(queue -> new Address.Queue(queue.name())),
                        catalog.logs().stream().map(log -> new Address.Log(log.name())))
                .toList();
        return Sweep.over(loop, all, other -> {
            int slips = Likeness.slips(given.name(), other.name());
            if (slips >= 0 && !(given instanceof Topic && other instanceof Address.Log)) {
                String why = other.name().equals(given.name())
                        ? "it has this name, but is another kind of address"
                        : "its name is nearly the same";
                found.add(new NearMiss(other.toString(), null, null, Obstacle.NAME, why, other.toString(), 1 + slips));
            }
        });
    }

    private Future<?> warn() {
        return Calls.map(found.targets, this::warned).onSuccess(warned -> Collections.copy(found.targets, warned));
    }

    private Future<Target> warned(Target target) {
        String place = target.address();
        if (place == null || !(Address.parse(place) instanceof Address.Queue named)) {
            return Future.succeededFuture(target);
        }
        return new ResidentQueues(catalog, shards, loop)
                .require(named.name(), false)
                .compose(queue -> shards.get(queue.shard())
                        .ask(loop, new QueueCommand.Describe(queue.id()))
                        .map(status -> new Target(place, null, target.via(), warning(queue.policy(), status))))
                .otherwise(target);
    }

    private @Nullable String warning(QueuePolicy policy, QueueStatus status) {
        if (policy.isOverLimit(status.ready() + status.delayed() + 1, status.sizeBytes() + sent.sizeBytes())) {
            return policy.overflow() == QueueSettings.Overflow.REFUSE
                    ? "it is full, and would refuse the message"
                    : "it is full, and would push out its oldest message";
        }
        return policy.paused() ? "it is paused" : status.consumers() == 0 ? "it has no consumer now" : null;
    }
}
