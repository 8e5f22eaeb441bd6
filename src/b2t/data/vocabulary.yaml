# Words that every audit tests, whatever the captions say. Each must read well after
# "a photo of a". Add your own with scoring.extra_vocabulary.
scene: [
  airport, alley, bamboo forest, bathroom, beach, bedroom, bridge, cave, church, city, classroom,
  cliff, construction site, desert, farm, factory, field, forest, garage, garden, grass, gym,
  harbor, highway, hospital, jungle, kitchen, laboratory, lake, library, living room, market,
  meadow, mountain, museum, ocean, office, park, parking lot, playground, pond, red carpet,
  restaurant, river, road, rocks, sand, shop, sky, snow, stadium, stage, street, studio, swamp,
  swimming pool, trees, underwater scene, village, warehouse, water, waterfall, woods, zoo,
  indoor scene, outdoor scene, white background, black background, cluttered background, crowd,
]
object: [
  airplane, animal, bag, ball, basket, bed, bench, bicycle, bird, blanket, boat, book, bottle, bowl,
  box, branch, bucket, building, bus, cage, camera, candle, car, carpet, cat, chair, clock,
  computer, cow, cup, curtain, dog, door, fence, fire, fish, flag, flower, food, fruit, hand,
  horse, house, insect, knife, lamp, leash, leaves, microphone, mirror, motorcycle,
  musical instrument, net, phone, pillow, plant, plate, pole, rope, ruler, screen, shelf, shoe,
  sign, sofa, stairs, statue, table, tent, tool, toy, train, truck, umbrella, wall, weapon, window,
  wire,
]
person: [
  person, man, woman, boy, girl, baby, child, teenager, old person, group of people,
  person with dark skin, person with light skin, person with a beard, person with a mustache,
  bald person, person with long hair, person with short hair, person with curly hair,
  person with bangs, person with gray hair, person with blond hair, person with dark hair,
  person with red hair, person with glasses, person with sunglasses, person with a hat,
  person with a helmet, person with a headscarf, person with a face mask, person with makeup,
  person with earrings, person with a necklace, person with a necktie, person with tattoos,
  person in a suit, person in a dress, person in a uniform, person in sportswear,
  person in a wheelchair, smiling person, serious person, angry person, surprised person,
  person with closed eyes, person with an open mouth, face in profile,
]
style: [
  photograph, painting, oil painting, watercolor, drawing, sketch, line drawing, cartoon, comic,
  anime, clip art, illustration, 3d render, video game, pixel art, sculpture, graffiti, tattoo,
  embroidery, origami, plush toy, sticker, logo, poster, diagram, map, screenshot, collage,
  silhouette, vintage photo, selfie, product photo, security camera image, x-ray, thermal image,
]
condition: [
  sharp image, blurry image, out of focus image, motion blur, noisy image, grainy image,
  pixelated image, low resolution image, jpeg compressed image, dark image, night scene,
  underexposed image, dimly lit scene, overexposed image, washed out image, bright image,
  low contrast image, high contrast image, faded image,
  oversaturated image, black and white image, sepia image, color negative, red tint, green tint,
  blue tint, yellow tint, purple tint, fog, rain, snowfall, frost, smoke, sunset, shadow, glare,
  reflection, camera flash, upside down image, sideways image, tilted image, distorted image,
  cropped image, close-up, distant view, aerial view, view from behind, partly hidden object,
  watermark, text, handwriting, frame, black border, stripes, grid, dots, scratches, dirt,
]
