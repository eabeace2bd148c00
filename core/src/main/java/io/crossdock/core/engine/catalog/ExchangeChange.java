package io.crossdock.core.engine.catalog;

import io.crossdock.api.Address;
import io.crossdock.api.ExchangeBinding;
import io.crossdock.api.ExchangeSpec;
import io.crossdock.core.engine.codec.Binary;
import io.crossdock.core.engine.codec.ValueCodec;
import io.netty.buffer.ByteBuf;
import java.nio.ByteBuffer;
import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The records of exchanges and their bindings. */
sealed interface ExchangeChange extends DefinitionChange {
    static ExchangeChange read(byte type, ByteBuf in) {
        return switch (type) {
            case 20, 81 ->
                new Defined(new ExchangeSpec(
                        Binary.readText(in),
                        ExchangeSpec.Matching.valueOf(Binary.readText(in)),
                        Binary.readOptionalText(in),
                        Binary.readOptionalText(in),
                        in.readBoolean(),
                        in.readBoolean(),
                        Binary.readText(in),
                        type == 81 ? Binary.readText(in) : ""));
            case 21 -> new Deleted(Binary.readText(in));
            default -> new Bound(in.readBoolean(), readBinding(in), Owner.read(in));
        };
    }

    /** Type 81 ends with what is hashed, and type 20 has no such field. */
    record Defined(ExchangeSpec spec) implements ExchangeChange {
        @Override
        public void write(ByteBuf out) {
            Binary.writeText(out.writeByte(spec.hashed().isEmpty() ? 20 : 81), spec.name());
            Binary.writeText(out, spec.matching().name());
            Binary.writeText(out, spec.prefix());
            Binary.writeText(out, spec.alternate());
            out.writeBoolean(spec.internal()).writeBoolean(spec.autoDelete());
            Binary.writeText(out, spec.attribute());
            if (!spec.hashed().isEmpty()) {
                Binary.writeText(out, spec.hashed());
            }
        }
    }

    record Deleted(String name) implements ExchangeChange {
        @Override
        public void write(ByteBuf out) {
            Binary.writeText(out.writeByte(21), name);
        }
    }

    /** Adds or removes a binding. */
    record Bound(boolean present, ExchangeBinding binding, Owner owner) implements ExchangeChange {
        @Override
        public void write(ByteBuf out) {
            writeBinding(out.writeByte(22).writeBoolean(present), binding);
            owner.write(out);
        }
    }

    /** Equal for equal bindings, whose headers may hold arrays. */
    static ByteBuffer identity(ExchangeBinding binding) {
        return ByteBuffer.wrap(Binary.encode(out -> writeBinding(out, binding)));
    }

    private static void writeBinding(ByteBuf out, ExchangeBinding binding) {
        Binary.writeText(out, binding.source());
        Binary.writeText(out, binding.destination().toString());
        Binary.writeText(out, binding.key());
        Binary.writeAll(out, binding.headers().entrySet(), header -> {
            Binary.writeText(out, header.getKey());
            ValueCodec.write(out, header.getValue());
        });
        Binary.writeText(out.writeBoolean(binding.matchAny()), binding.attribute());
    }

    private static ExchangeBinding readBinding(ByteBuf in) {
        String source = Binary.readText(in);
        Address destination = Address.parse(Binary.readText(in));
        String key = Binary.readText(in);
        Map<String, @Nullable Object> headers = new HashMap<>();
        Binary.repeat(in, () -> headers.put(Binary.readText(in), ValueCodec.read(in)));
        return new ExchangeBinding(source, destination, key, headers, in.readBoolean(), Binary.readText(in));
    }
}
