package io.crossdock.core.broker.publish;

import io.crossdock.api.Address;
import io.crossdock.api.Confirmation;
import io.crossdock.api.GeneratedName;
import io.crossdock.api.Message;
import io.crossdock.api.Outcome;
import io.crossdock.api.Refusal;
import io.crossdock.api.Text;
import io.crossdock.core.engine.loop.Calls;
import io.crossdock.core.engine.routing.Route;
import io.crossdock.core.engine.shard.ResidentCommand;
import io.crossdock.core.engine.transaction.Work;
import io.vertx.core.Future;
import io.vertx.core.Promise;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The step that takes one message to its live subscribers and to every shard that stores it. */
final class Publish extends Step implements Confirmation {
    /** Each log stores a copy of its own, so a message goes to many logs in rounds of about this size. */
    private static final int ROUND_BYTES = 2 << 20;

    private static final int SHORT_ROUND_BYTES = 32 << 10;

    /** A shard tells the routers of a crowd as twice its size, so this is about 4,000 subscriptions there. */
    private static final int CROWD = 8_192;

    private final Message message;
    private final List<Message> messages;
    /** The address that its sender gave, which for a reply is a token. */
    private final Address given;

    private int answersLeft;

    /** Only the shards can tell whether anything takes it. */
    private boolean mayBeUnmatched;

    private @Nullable Runnable nextRound;

    Publish(Publisher publisher, Message message, Address given, Confirmation confirmation) {
        super(publisher, confirmation, message.sizeBytes());
        this.message = message;
        this.given = given;
        messages = List.of(message);
    }

    @Override
    protected List<Message> messages() {
        return messages;
    }

    @Override
    protected void start() {
        SessionRouter router = publisher.router();
        Route route = null;
        if (router.hasSchemas()) {
            Work deadLetters = new Work();
            Route screened = router.screen(message, deadLetters);
            send(deadLetters);
            route = deadLetters.byShard().isEmpty() ? null : screened;
        }
        if (Work.isRetained(message) && !router.isStopped(message)) {
            // Routing may refuse the message, and then it must not be retained.
            router.route(message);
            // It is stored before the route is taken, so that a new subscriber is either on the route or reads it.
            Work retained = new Work();
            retained.retain(message, publisher.shards.placement());
            send(retained);
        }
        follow(route != null ? route : router.route(message));
    }

    private void follow(Route route) {
        publisher.router().noteRouted(message, route);
        mayBeUnmatched = route.isStored() && !route.isSurelyStored() && !route.isLive() && !Work.isRetained(message);
        if (route.logs().size() > 1 && route.logs().size() > logsInRound()) {
            // Later messages must not reach the last logs first.
            Promise<Void> sent = Promise.promise();
            publisher.holdUntil(sent.future());
            storeInRounds(route, publisher.nextTurn(), sent);
        } else if (reachesCrowd(route)) {
            gatherAndStore(route, publisher.nextTurn());
        } else if (route.isStored()) {
            store(route, publisher.nextTurn());
        }
        Outcome live = publisher.deliverLive(message, route);
        // A message that is acknowledged must reach live subscribers elsewhere even if this node then dies.
        if (route.reachesPeers() && message.qos() > 0) {
            answersLeft++;
            publisher
                    .routing
                    .delivered(publisher.loop)
                    .onComplete(sent -> confirmed(sent.succeeded() ? live : Refusal.from(sent.cause())));
        }
        if (answersLeft == 0) {
            finish(live);
        } else {
            note(live);
        }
    }

    private static boolean reachesCrowd(Route route) {
        for (int i = 0; i < route.residents().size(); i++) {
            if (route.residents().get(i).crowd() >= CROWD) {
                return true;
            }
        }
        return false;
    }

    /** A shard that matched a crowd in one turn would stall its loop. Later messages wait, so that none overtakes this one. */
    private void gatherAndStore(Route route, int turn) {
        answersLeft++;
        Future<Void> gathered = Calls.forEach(
                route.residents(),
                shard -> publisher
                        .shards
                        .get(shard.shard())
                        .ask(
                                publisher.loop,
                                new ResidentCommand.Gather(
                                        shard.namespace(), route.addressed(message), publisher.client())));
        Promise<Void> sent = Promise.promise();
        publisher.holdUntil(sent.future());
        gathered.onComplete(ended -> publisher.loop.execute(() -> {
            store(route, turn);
            confirmed(Outcome.Accepted.UNROUTED);
            sent.complete();
        }));
    }

    private int logsInRound() {
        return Math.max(
                1, (publisher.memory.hasRoom() ? ROUND_BYTES : SHORT_ROUND_BYTES) / Math.max(1, message.sizeBytes()));
    }

    private void storeInRounds(Route route, int turn, Promise<Void> sent) {
        int count = logsInRound();
        if (route.logs().size() <= count) {
            store(route, turn);
            publisher.loop.execute(sent::complete);
        } else {
            nextRound = () -> storeInRounds(route.laterLogs(count), turn, sent);
            store(route.withFirstLogs(count), turn);
        }
    }

    private void store(Route route, int turn) {
        Work work = new Work();
        work.store(message, route, turn, publisher.client(), null);
        addFanOut(message, route);
        send(work);
    }

    private void send(Work work) {
        answersLeft += work.byShard().size();
        work.byShard().forEach((shard, ops) -> publisher.shards.get(shard).publish(publisher.loop, ops, this));
    }

    /** Only its shard can tell that another node's generated queue has gone. */
    private Outcome unlessGone(Outcome part) {
        return part instanceof Outcome.Accepted accepted
                        && !accepted.routed()
                        && given instanceof Address.Queue
                        && GeneratedName.matches(given.name())
                ? Refusal.notFound(Text.quote(given.toString()) + " does not exist")
                : part;
    }

    @Override
    public void confirmed(Outcome stored) {
        Outcome part = unlessGone(stored);
        publisher.loop.execute(() -> {
            Runnable round = nextRound;
            if (--answersLeft > 0) {
                note(part);
            } else if (round == null) {
                note(part);
                if (mayBeUnmatched && outcome instanceof Outcome.Accepted accepted && !accepted.routed()) {
                    publisher.router().noteUnmatched(message);
                }
                finish(part);
            } else {
                note(part);
                releaseFanOut();
                nextRound = null;
                round.run();
            }
        });
    }
}
