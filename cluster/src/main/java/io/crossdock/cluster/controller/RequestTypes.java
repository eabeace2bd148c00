package io.crossdock.cluster.controller;

import io.crossdock.api.admin.Nodes;
import io.crossdock.cluster.codec.Codec;
import io.crossdock.cluster.codec.Types;
import io.crossdock.cluster.controller.ClusterMetadata.Member;
import io.crossdock.cluster.controller.ClusterMetadata.Placement;
import io.crossdock.cluster.controller.Request.Admit;
import io.crossdock.cluster.controller.Request.CallBack;
import io.crossdock.cluster.controller.Request.Inspect;
import io.crossdock.cluster.controller.Request.Join;
import io.crossdock.cluster.controller.Request.Latest;
import io.crossdock.cluster.controller.Request.Leave;
import io.crossdock.cluster.controller.Request.Proposal;
import io.crossdock.cluster.controller.Request.Propose;
import io.crossdock.cluster.controller.Request.Read;
import io.crossdock.cluster.controller.Request.Relay;
import io.crossdock.cluster.controller.Request.Renew;
import io.crossdock.cluster.controller.Request.Reply;
import io.crossdock.cluster.controller.Request.Report;
import io.crossdock.cluster.controller.Request.SetDesiredState;
import io.crossdock.cluster.controller.Request.Settled;
import io.crossdock.cluster.controller.Request.Welcome;
import io.crossdock.cluster.transport.Endpoint;
import io.crossdock.core.broker.storage.DataFolder;
import java.util.Set;

/** The control requests and their answers. The cluster metadata among them is also stored in this form. */
public final class RequestTypes {
    public static final Codec CODEC = Codec.of(all());

    private RequestTypes() {}

    private static Types all() {
        Types types = new Types();
        metadata(types);
        requests(types);
        return types;
    }

    private static void metadata(Types types) {
        types.add(
                20,
                ClusterMetadata.class,
                in -> new ClusterMetadata(in.get(), in.get(), in.get(), in.get(), in.get(), in.get(), in.get()),
                ClusterMetadata::format,
                ClusterMetadata::founders,
                ClusterMetadata::lastNodeId,
                ClusterMetadata::lastIncarnation,
                ClusterMetadata::members,
                ClusterMetadata::placements,
                ClusterMetadata::replicas);
        types.add(
                21,
                Member.class,
                in -> new Member(in.get(), in.get(), in.get(), in.get(), in.get(), in.get(), in.get()),
                Member::id,
                Member::address,
                Member::token,
                Member::newestFormat,
                Member::desiredState,
                Member::incarnation,
                Member::settings);
        types.add(
                22,
                Placement.class,
                in -> new Placement(in.get(), in.get(), in.get(), in.getOr(Set.of())),
                Placement::wanted,
                Placement::holders,
                Placement::isSettled,
                Placement::founders);
        types.add(23, Endpoint.class, in -> new Endpoint(in.get(), in.get()), Endpoint::host, Endpoint::port);
        types.addEnum(24, Nodes.DesiredState.class, Nodes.DesiredState::valueOf);
        types.add(
                25,
                NodeSettings.class,
                in -> new NodeSettings(in.get(), in.get(), in.getOr(false)),
                NodeSettings::zone,
                NodeSettings::replicas,
                NodeSettings::gateway);
    }

    private static void requests(Types types) {
        types.add(
                40,
                Admit.class,
                in -> new Admit(in.get(), in.get(), in.get(), in.get(), in.get(), in.get()),
                Admit::node,
                Admit::lastIncarnation,
                Admit::address,
                Admit::oldestFormat,
                Admit::newestFormat,
                Admit::settings);
        types.add(41, CallBack.class, in -> new CallBack(in.get()), CallBack::node);
        types.add(42, Inspect.class, in -> new Inspect());
        types.add(
                43,
                Join.class,
                in -> new Join(in.get(), in.get(), in.get(), in.get(), in.get()),
                Join::address,
                Join::token,
                Join::oldestFormat,
                Join::newestFormat,
                Join::settings);
        types.add(44, Latest.class, in -> new Latest(in.get(), in.get()), Latest::version, Latest::metadata);
        types.add(45, Leave.class, in -> new Leave(in.get(), in.get()), Leave::node, Leave::incarnation);
        types.add(
                46,
                Proposal.class,
                in -> new Proposal(in.get(), in.get(), in.get(), in.get()),
                Proposal::id,
                Proposal::key,
                Proposal::baseVersion,
                Proposal::change);
        types.add(
                47,
                Propose.class,
                in -> new Propose(in.get(), in.get(), in.get()),
                Propose::node,
                Propose::incarnation,
                Propose::proposals);
        types.add(48, Read.class, in -> new Read());
        types.add(49, Relay.class, in -> new Relay<>(in.get()), Relay::request);
        types.add(
                50,
                Renew.class,
                in -> new Renew(in.get(), in.get(), in.get(), in.get()),
                Renew::node,
                Renew::incarnation,
                Renew::unreachable,
                Renew::gone);
        types.add(51, Reply.class, in -> new Reply(in.get(), in.get()), Reply::value, Reply::refusal);
        types.add(
                52,
                Report.class,
                in -> new Report(in.get(), in.get(), in.get(), in.get()),
                Report::applied,
                Report::leading,
                Report::stage,
                Report::voters);
        types.add(
                53,
                SetDesiredState.class,
                in -> new SetDesiredState(in.get(), in.get()),
                SetDesiredState::node,
                SetDesiredState::desiredState);
        types.add(54, Settled.class, in -> new Settled(in.get(), in.get()), Settled::group, Settled::voters);
        types.addEnum(55, Request.Stage.class, Request.Stage::valueOf);
        types.add(
                56,
                Welcome.class,
                in -> new Welcome(in.get(), in.get(), in.get()),
                Welcome::node,
                Welcome::folder,
                Welcome::metadata);
        types.add(
                57,
                DataFolder.Format.class,
                in -> new DataFolder.Format(in.get(), in.get()),
                DataFolder.Format::shards,
                DataFolder.Format::salt);
    }
}
