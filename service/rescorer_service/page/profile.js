export function offerCorrection() {}
export function onProfileChange() {}
export function showProfile() {}
