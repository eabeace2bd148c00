/** The broker's side of the adapter API. Every object here but {@link io.crossdock.core.broker.server.Node} and its helpers belongs to one loop. */
@NullMarked
package io.crossdock.core.broker.session;

import org.jspecify.annotations.NullMarked;
