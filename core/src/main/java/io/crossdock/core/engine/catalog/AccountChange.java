package io.crossdock.core.engine.catalog;

import io.crossdock.api.admin.NameExpression;
import io.crossdock.api.admin.NameRights;
import io.crossdock.api.admin.PasswordHash;
import io.crossdock.api.admin.RoleSpec;
import io.crossdock.api.admin.UserSpec;
import io.crossdock.core.engine.codec.Binary;
import io.netty.buffer.ByteBuf;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** The records of users and roles. */
public sealed interface AccountChange extends DefinitionChange {
    static AccountChange read(byte type, ByteBuf in) {
        String name = Binary.readText(in);
        return switch (type) {
            case 40, 46 -> {
                UserSpec spec = new UserSpec(name, readTexts(in), DefinitionChange.readSettings(in), readSource(in));
                String hash = Binary.readOptionalText(in);
                if (type == 46) {
                    String own = Binary.readText(in);
                    Map<String, List<String>> others = new HashMap<>();
                    Binary.repeat(in, () -> others.put(Binary.readText(in), readTexts(in)));
                    spec = spec.withNamespaces(own, others);
                }
                yield new UserDefined(new Account(spec, hash == null ? null : PasswordHash.parse(hash)));
            }
            case 41 -> new UserDeleted(name);
            case 42, 45, 80 ->
                new RoleDefined(new RoleSpec(
                        name,
                        readTexts(in),
                        readTexts(in),
                        readTexts(in),
                        type == 42 ? List.of() : readTexts(in),
                        readSource(in),
                        type == 80 ? readNames(in) : null));
            case 43 -> new RoleDeleted(name);
            default -> new RoleRevoked(name);
        };
    }

    /** Type 46 ends with the user's namespaces, and type 40 has none. */
    record UserDefined(Account account) implements AccountChange {
        @Override
        public boolean isBrokerWide() {
            return true;
        }

        @Override
        public void write(ByteBuf out) {
            UserSpec spec = account.spec();
            boolean placed = !spec.namespace().isEmpty() || !spec.namespaces().isEmpty();
            Binary.writeText(out.writeByte(placed ? 46 : 40), spec.name());
            writeTexts(out, spec.roles());
            DefinitionChange.writeSettings(out, spec.limits());
            Binary.writeText(out, spec.source().name());
            PasswordHash password = account.password();
            Binary.writeText(out, password == null ? null : password.print());
            if (placed) {
                Binary.writeText(out, spec.namespace());
                Binary.writeAll(out, spec.namespaces().entrySet(), other -> {
                    Binary.writeText(out, other.getKey());
                    writeTexts(out, other.getValue());
                });
            }
        }
    }

    record UserDeleted(String name) implements AccountChange {
        @Override
        public boolean isBrokerWide() {
            return true;
        }

        @Override
        public void write(ByteBuf out) {
            Binary.writeText(out.writeByte(41), name);
        }
    }

    /** Type 42 has only grants. Type 45 adds a list of denials, and type 80 also ends with expressions. */
    record RoleDefined(RoleSpec role) implements AccountChange {
        @Override
        public void write(ByteBuf out) {
            NameRights names = role.names();
            int type = names != null ? 80 : role.deny().isEmpty() ? 42 : 45;
            Binary.writeText(out.writeByte(type), role.name());
            List.of(role.send(), role.receive(), role.manage()).forEach(patterns -> writeTexts(out, patterns));
            if (type != 42) {
                writeTexts(out, role.deny());
            }
            Binary.writeText(out, role.source().name());
            if (names != null) {
                writeNames(out, names);
            }
        }
    }

    record RoleDeleted(String name) implements AccountChange {
        @Override
        public void write(ByteBuf out) {
            Binary.writeText(out.writeByte(43), name);
        }
    }

    /** Takes a role from every user who holds it. */
    record RoleRevoked(String name) implements AccountChange {
        @Override
        public void write(ByteBuf out) {
            Binary.writeText(out.writeByte(44), name);
        }
    }

    private static void writeNames(ByteBuf out, NameRights names) {
        List.of(names.configure(), names.write(), names.read()).forEach(each -> Binary.writeText(out, each.toString()));
        Binary.writeAll(out, names.routingKeys().entrySet(), keys -> {
            Binary.writeText(out, keys.getKey());
            Binary.writeText(out, keys.getValue().write());
            Binary.writeText(out, keys.getValue().read());
        });
    }

    private static NameRights readNames(ByteBuf in) {
        NameExpression configure = NameExpression.of(Binary.readText(in));
        NameExpression write = NameExpression.of(Binary.readText(in));
        NameExpression read = NameExpression.of(Binary.readText(in));
        Map<String, NameRights.Keys> keys = new HashMap<>();
        Binary.repeat(
                in, () -> keys.put(Binary.readText(in), new NameRights.Keys(Binary.readText(in), Binary.readText(in))));
        return new NameRights(configure, write, read, keys);
    }

    private static UserSpec.Source readSource(ByteBuf in) {
        return UserSpec.Source.valueOf(Binary.readText(in));
    }

    private static List<String> readTexts(ByteBuf in) {
        return Binary.readList(in, () -> Binary.readText(in));
    }

    private static void writeTexts(ByteBuf out, List<String> texts) {
        Binary.writeAll(out, texts, text -> Binary.writeText(out, text));
    }
}
