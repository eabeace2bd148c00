package io.crossdock.amqp;

import io.crossdock.api.CloseReason;
import io.crossdock.api.Connection;
import io.crossdock.api.ConnectionHandler;
import io.crossdock.api.Refusal;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufUtil;
import io.vertx.core.Future;
import java.util.Map;
import java.util.function.Function;
import java.util.function.LongUnaryOperator;
import org.jspecify.annotations.Nullable;

/** Picks a connection's protocol by its first eight bytes, which the chosen handler then reads for itself. */
final class VersionDispatch implements ConnectionHandler {
    private final Connection connection;
    private final Map<Long, Function<Connection, ConnectionHandler>> versionsByHeader;
    private final LongUnaryOperator nearestHeader;
    private @Nullable ConnectionHandler chosen;

    VersionDispatch(
            Connection connection,
            Map<Long, Function<Connection, ConnectionHandler>> versionsByHeader,
            LongUnaryOperator nearestHeader) {
        this.connection = connection;
        this.versionsByHeader = versionsByHeader;
        this.nearestHeader = nearestHeader;
    }

    @Override
    public void received(ByteBuf in) {
        if (chosen == null) {
            if (in.readableBytes() < Long.BYTES) {
                return;
            }
            Function<Connection, ConnectionHandler> version = versionsByHeader.get(in.getLong(in.readerIndex()));
            if (version == null) {
                // Every version of AMQP answers a header that it does not speak with one that it does.
                connection.out().writeLong(nearestHeader.applyAsLong(in.getLong(in.readerIndex())));
                connection.close(
                        CloseReason.REFUSED,
                        "unsupported protocol header " + ByteBufUtil.hexDump(in.readSlice(Long.BYTES)));
                return;
            }
            chosen = version.apply(connection);
        }
        chosen.received(in);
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
