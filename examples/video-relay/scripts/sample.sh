# sample.sh VIDEO BROLL
# Makes a recording with long pauses, a false start and one hurried sentence, and one piece of B-roll.
source scripts/lib/common.sh
video=$1 broll=$2

graph="" labels="" n=0
say() {
  graph+="flite=voice=rms:text='$2',atempo=$1,apad=pad_dur=0.8[s$n];"
  labels+="[s$n]"
  n=$((n + 1))
}
say 1 "I used to spend"
say 1 "I used to spend the whole day on one video."
say 1 "Now Claude does the hard work."
say 1 "It can even find some B roll for me."
say 1.62 "That leaves more time for the next story."
say 1 "Here is the best part, it works while you sleep."
ff -filter_complex "$graph${labels}concat=n=$n:v=0:a=1,adelay=600" voice.wav

# A head and shoulders, with the voice's waveform for a mouth.
oval() { echo "clip(($5)*(1-hypot((X-$1)/$3,(Y-$2)/$4)),0,1)"; }
paint() { echo "lerp(lerp(lerp($1+Y/12,$2,$(oval 320 390 160 140 140)),$3,$(oval 320 165 72 88 72)),40,$(oval 294 150 6 8 6)+$(oval 346 150 6 8 6))"; }
ff -f lavfi -i "color=s=640x360,format=gbrp,geq=r='$(paint 28 50 232)':g='$(paint 40 120 186)':b='$(paint 62 140 152)'" -frames:v 1 speaker.png
ff -i speaker.png -i voice.wav -filter_complex \
  "[0:v]drawbox=296:203:48:2:0x802828:fill,format=yuv420p,loop=-1:1[still];[1:a]showwaves=s=56x36:r=25:mode=cline:draw=full:colors=0x802828[mouth];[still][mouth]overlay=292:186:shortest=1" \
  -c:v libx264 -preset ultrafast -pix_fmt yuv420p "$video"

ff -f lavfi -i "mandelbrot=s=480x270:r=15:maxiter=100:end_pts=100,hue=s=0,colorbalance=rm=-0.4:bm=0.3,eq=gamma=0.6" -t 2 -c:v libx264 -preset ultrafast -pix_fmt yuv420p "$broll/fractal.mp4"
echo "B-roll = fractal.mp4" >"$broll/index.txt"
