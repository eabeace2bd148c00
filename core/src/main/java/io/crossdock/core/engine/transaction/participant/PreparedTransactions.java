package io.crossdock.core.engine.transaction.participant;

import io.crossdock.core.engine.codec.Binary;
import io.netty.buffer.ByteBuf;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Set;

/** The transactions that a shard holds prepared, each as its encoded operations. */
public final class PreparedTransactions {
    final Map<String, byte[]> byId = new LinkedHashMap<>();
    private long heapBytes;

    public void apply(TransactionChange change) {
        byte[] old = null;
        if (change instanceof TransactionChange.Prepared prepared) {
            old = byId.put(prepared.transaction(), prepared.ops());
            heapBytes += prepared.ops().length;
        } else if (change instanceof TransactionChange.Resolved resolved) {
            old = byId.remove(resolved.transaction());
        }
        heapBytes -= old == null ? 0 : old.length;
    }

    public Set<String> ids() {
        return Set.copyOf(byId.keySet());
    }

    public long heapBytes() {
        return heapBytes;
    }

    public void write(ByteBuf out) {
        Binary.writeAll(out, byId.entrySet(), prepared -> {
            Binary.writeText(out, prepared.getKey());
            Binary.writeBytes(out, prepared.getValue());
        });
    }

    public void read(ByteBuf in) {
        Binary.repeat(in, () -> apply(new TransactionChange.Prepared(Binary.readText(in), Binary.readBytes(in))));
    }
}
