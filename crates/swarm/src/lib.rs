//! One sensing agent's mind: relay, belief, navigation and flocking control.
