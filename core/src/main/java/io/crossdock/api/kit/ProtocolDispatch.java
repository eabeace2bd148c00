package io.crossdock.api.kit;

import io.crossdock.api.ConnectionHandler;
import io.crossdock.api.Refusal;
import io.netty.buffer.ByteBuf;
import io.vertx.core.Future;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** For a port with several protocols: picks one by a connection's first bytes, which it then reads for itself. */
public final class ProtocolDispatch implements ConnectionHandler {
    private final int prefixBytes;
    private final Function<ByteBuf, @Nullable ConnectionHandler> choice;
    private @Nullable ConnectionHandler chosen;

    /** The choice sees at least so many bytes. If it has no protocol for them, it closes the connection and returns null. */
    public ProtocolDispatch(int prefixBytes, Function<ByteBuf, @Nullable ConnectionHandler> choice) {
        this.prefixBytes = prefixBytes;
        this.choice = choice;
    }

    @Override
    public void received(ByteBuf in) {
        if (chosen == null && in.readableBytes() >= prefixBytes) {
            chosen = choice.apply(in.slice());
        }
        if (chosen != null) {
            chosen.received(in);
        }
    }

    @Override
    public void writable() {
        if (chosen != null) {
            chosen.writable();
        }
    }

    @Override
    public void readIdle() {
        if (chosen != null) {
            chosen.readIdle();
        }
    }

    @Override
    public void writeIdle() {
        if (chosen != null) {
            chosen.writeIdle();
        }
    }

    @Override
    public void revoked(Refusal why) {
        if (chosen != null) {
            chosen.revoked(why);
        }
    }

    @Override
    public void evicted(Refusal why) {
        if (chosen != null) {
            chosen.evicted(why);
        }
    }

    @Override
    public boolean owesAnswers() {
        return chosen != null && chosen.owesAnswers();
    }

    @Override
    public Future<?> leaving() {
        return chosen == null ? Future.succeededFuture() : chosen.leaving();
    }

    @Override
    public void stopping() {
        if (chosen != null) {
            chosen.stopping();
        }
    }

    @Override
    public void closed(String reason) {
        if (chosen != null) {
            chosen.closed(reason);
        }
    }
}
