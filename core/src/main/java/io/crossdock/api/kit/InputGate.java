package io.crossdock.api.kit;

import io.crossdock.api.Connection;
import io.vertx.core.Future;
import java.util.function.BooleanSupplier;
import java.util.function.Supplier;

/** Stops a connection's reading while a command that later ones depend on is under way, or too much is unconfirmed. */
public final class InputGate {
    private final Connection socket;
    private final BooleanSupplier full;
    private Future<?> holding = Future.succeededFuture();
    private boolean held;
    private boolean paused;

    public InputGate(Connection socket, BooleanSupplier full) {
        this.socket = socket;
        this.full = full;
    }

    /** The handler takes no further command while {@link #isHeld}, and calls {@link #update} when it has read. */
    public void hold(Future<?> until) {
        if (!until.isComplete()) {
            held = true;
            holding = until;
            until.onComplete(done -> socket.loop().execute(() -> {
                held = false;
                update();
            }));
        }
    }

    public boolean isHeld() {
        return held;
    }

    /** Runs once the command that holds the input has ended, however it did. */
    public Future<?> then(Supplier<Future<?>> next) {
        return holding.transform(done -> next.get());
    }

    public void update() {
        boolean pause = held || full.getAsBoolean();
        if (pause != paused) {
            paused = pause;
            socket.pauseReading(pause);
        }
    }

    /** For a change of pressure, which can come from within a publish. */
    public void updateSoon() {
        socket.loop().execute(this::update);
    }
}
