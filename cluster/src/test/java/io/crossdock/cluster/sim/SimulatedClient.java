package io.crossdock.cluster.sim;

import io.crossdock.api.Client;
import io.crossdock.api.Message;
import io.crossdock.api.Session;
import io.crossdock.cluster.incarnation.Incarnation;
import io.crossdock.core.engine.loop.Calls;
import io.crossdock.core.engine.loop.TurnLoop;
import io.crossdock.core.sim.SimulatedNode;
import io.vertx.core.Future;
import io.vertx.core.Promise;
import java.util.function.Supplier;

/** One session on one incarnation. It hears nothing more once that incarnation has ended, as its socket would be closed. */
final class SimulatedClient {
    final Incarnation incarnation;
    final Session session;
    final int number;
    private final SimulatedProcess process;
    private int unanswered;

    /** Call it on the loop. */
    SimulatedClient(SimulatedProcess process, Incarnation incarnation, TurnLoop loop, int number) {
        this.process = process;
        this.incarnation = incarnation;
        this.number = number;
        session = incarnation.node().open(loop, "tester", new Client("test", "client-" + number, "local"));
    }

    boolean isConnected() {
        return !process.program.isKilled() && !incarnation.over().isDone();
    }

    boolean isWaiting() {
        return unanswered > 0 && isConnected();
    }

    /** Runs a request on the session's loop. The result stays open if the connection is lost first. */
    <T> Future<T> ask(Supplier<Future<T>> request) {
        Promise<T> answer = Promise.promise();
        unanswered++;
        session.loop().execute(() -> {
            if (isConnected()) {
                Calls.attempt(request).onComplete(result -> {
                    unanswered--;
                    if (isConnected()) {
                        answer.handle(result);
                    }
                });
            }
        });
        return answer.future();
    }

    static Message message(String address, int number) {
        return SimulatedNode.message(address, String.valueOf(number)).qos(1).build();
    }

    static int number(Message message) {
        return Integer.parseInt(SimulatedNode.body(message));
    }
}
