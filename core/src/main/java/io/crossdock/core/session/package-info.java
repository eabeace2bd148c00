/** The broker's side of the adapter API. Every object here but {@link io.crossdock.core.session.Node} and its helpers belongs to one loop. */
@NullMarked
package io.crossdock.core.session;

import org.jspecify.annotations.NullMarked;
