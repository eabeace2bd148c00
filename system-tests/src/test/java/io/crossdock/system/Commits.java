package io.crossdock.system;

import io.vertx.core.json.JsonObject;
import java.util.List;
import java.util.stream.IntStream;

/** One client's transactions of two messages, each fifth of which it rolls back, and what it was told of them. */
final class Commits {
    /** A client's transacted session. Whatever {@link #commit} throws leaves the transaction in doubt. */
    interface Transacted {
        /** The side is 0 or 1. */
        void send(int side, String id) throws Exception;

        /** Returns false if the client is told that the transaction was rolled back. */
        boolean commit() throws Exception;

        void rollBack() throws Exception;
    }

    private final Clients clients;
    private final String name;
    private final long paceMillis;
    private final List<History.Trail> pair;

    Commits(Clients clients, String name, long paceMillis) {
        this.clients = clients;
        this.name = name;
        this.paceMillis = paceMillis;
        pair = clients.history.atomicPair(name + ".transaction");
    }

    String queue(int side) {
        return (side == 0 ? "left" : "other") + name;
    }

    void run(Transacted session) throws Exception {
        while (clients.sending.get()) {
            List<String> ids = pair.stream().map(History.Trail::next).toList();
            IntStream.range(0, 2).forEach(side -> pair.get(side).rolledBack.add(ids.get(side)));
            session.send(0, ids.get(0));
            session.send(1, ids.get(1));
            if (pair.get(0).sent.size() % 5 == 2) {
                session.rollBack();
                continue;
            }
            IntStream.range(0, 2).forEach(side -> pair.get(side).rolledBack.remove(ids.get(side)));
            boolean committed = session.commit();
            for (int side = 0; side < 2; side++) {
                (committed ? pair.get(side).acknowledged : pair.get(side).rolledBack).add(ids.get(side));
            }
            clients.pause(paceMillis);
        }
    }

    /** The queues are read only now, so their messages have lived through every fault. */
    void readBack() {
        for (int side = 0; side < 2; side++) {
            String path = "/v1/queues/" + queue(side) + "/messages?limit=1000";
            JsonObject page = clients.rest("GET", path, "");
            while (page.containsKey("next")) {
                NodeProcesses.objects(page.getJsonArray("messages"))
                        .forEach(message -> clients.history.received(message.getString("body")));
                page = clients.rest("GET", path + "&after=" + page.getString("next"), "");
            }
        }
    }

    /** After {@link #readBack}: the messages that were stored although their commit was not reported as done. */
    List<String> storedUnanswered() {
        return pair.stream()
                .flatMap(trail -> trail.received.stream().filter(id -> !trail.acknowledged.contains(id)))
                .toList();
    }
}
